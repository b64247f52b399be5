"""Records what a GPU gives for the layer probes, or for those that are named.

python -m tests.conformance.backends.recording tests/conformance/backends/recordings/VERSION.json [PROBE...]
"""

import functools
import importlib
import multiprocessing
import sys
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path

import msgspec
import numpy as np

from conformance import Unsupported
from conformance.backends.base import Refused, create
from conformance.runs.options import Target
from reference.dtypes import DTYPES, bits
from tests.conformance.backends.layer_probes import PROBES

for family in sorted(Path(__file__).parent.glob("probes_*.py")):
    importlib.import_module(f"tests.conformance.backends.{family.stem}")  # Adds to PROBES.


class Bits(msgspec.Struct):
    dtype: str
    shape: list[int]
    hex: str
    """One word per element."""

    @classmethod
    def of(cls, array):
        words = (f"{word:0{2 * array.itemsize}x}" for word in bits(array.ravel()).tolist())
        return cls(array.dtype.name, list(array.shape), " ".join(words))

    def array(self):
        dtype = DTYPES[self.dtype]
        words = np.array([int(word, 16) for word in self.hex.split()], f"u{dtype.itemsize}")
        return words.view(dtype).reshape(self.shape)


class Run(msgspec.Struct, omit_defaults=True):
    inputs: dict[str, Bits]
    outcome: str
    """One of: ran, refused by TensorRT, refused by assertion, unsupported, error."""
    outputs: dict[str, Bits] = {}
    message: str = ""


class Recording(msgspec.Struct):
    tensorrt: str
    gpu: str
    probes: dict[str, list[Run]]


def observe(backend, probe):
    """What a backend makes of each of the probe's runs."""
    given = [_encoded(inputs) for inputs in probe.runs]
    try:
        engine = probe.build(backend)
    except Exception as error:
        return [_raised(inputs, error) for inputs in given]
    runs = []
    for inputs, encoded in zip(probe.runs, given, strict=True):
        try:
            runs.append(Run(encoded, "ran", _encoded(engine.run(inputs))))
        except Exception as error:
            runs.append(_raised(encoded, error))
    return runs


def _encoded(tensors):
    return {slot: Bits.of(array) for slot, array in tensors.items()}


def _raised(inputs, error):
    if isinstance(error, Refused):
        return Run(inputs, f"refused by {error.by}", message=str(error))
    outcome = "unsupported" if isinstance(error, Unsupported) else "error"
    return Run(inputs, outcome, message=f"{type(error).__name__}: {error}")


@functools.cache
def _gpu():
    return create(Target(backend="tensorrt", tactic_sources="none"))


def _environment():
    return _gpu().environment()


def _observe_on_gpu(name):
    return observe(_gpu(), PROBES[name])


def record(path, names):
    """The probes run in a worker, which is replaced after an error: a CUDA fault poisons its process."""
    start_worker = functools.partial(ProcessPoolExecutor, 1, multiprocessing.get_context("spawn"))
    worker = start_worker()
    environment = worker.submit(_environment).result()
    recording = Recording(environment.version, environment.gpu, {})
    if names:
        recording.probes = msgspec.json.decode(path.read_bytes(), type=Recording).probes
    path.parent.mkdir(parents=True, exist_ok=True)
    for name in names or PROBES:
        probe = PROBES[name]
        try:
            runs = worker.submit(_observe_on_gpu, name).result()
        except BrokenProcessPool as error:
            runs = [_raised(_encoded(inputs), error) for inputs in probe.runs]
        recording.probes[name] = runs
        print(f"{name}: {', '.join(run.outcome for run in runs)}", flush=True)
        path.write_bytes(msgspec.json.format(msgspec.json.encode(recording), indent=1) + b"\n")
        if any(run.outcome == "error" for run in runs):
            worker.shutdown()
            worker = start_worker()
    worker.shutdown()


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    record(Path(sys.argv[1]), sys.argv[2:])
