"""A run with cached plans, against one bare process that only loads and runs the same plans. On a GPU.

python -m benchmarks.limit [--op OP]... [--shard I/N] [--jobs N]...
"""

import math
import os
import pickle
import time
from types import SimpleNamespace
from unittest import mock

import numpy as np

from benchmarks import whole_runs
from conformance.backends import tensorrt as backend_module
from conformance.backends.base import create
from conformance.backends.tensorrt import engine
from conformance.backends.tensorrt.device import Device
from conformance.cases.case import by_engine
from conformance.runs.options import Target
from converters.versions import detect
from reference.dtypes import DTYPES


class PlainBuffer:
    """With no guards and no poison: an input is copied in, and an output out."""

    def __init__(self, device, name, size, on_host, content=None):
        self._device, self.size, self._is_input = device, size, content is not None
        has_bytes = self._is_input and size
        self._host = np.ravel(content).view(np.uint8) if has_bytes else np.empty(max(size, 1), np.uint8)
        self._memory = None if on_host else device.pool.allocate(self._host.size)
        if has_bytes and not on_host:
            device.cuda.memcpy_htod_async(self._memory, self._host, device.stream)
        self.address = self._host.ctypes.data if on_host else int(self._memory)

    def verify(self):
        if self._memory is not None and not self._is_input:
            self._device.cuda.memcpy_dtoh(self._host, self._memory)

    def array(self, dtype, shape):
        return self._host[: math.prod(shape) * dtype.itemsize].view(dtype).reshape(shape)


def save_plans(target, timed, path):
    """From the cache: each plan, with what its cases give and the shapes of what they draw."""
    backend = create(target)
    with path.open("wb") as file, mock.patch.object(backend_module, "TensorRTEngine") as load:
        for cases in by_engine(timed.passed()):
            backend.build(cases[0].engine)
            plan = next(each for each in load.call_args.args if isinstance(each, bytes))
            pickle.dump((plan, cases[0].engine, [(case.given, case.drawn) for case in cases]), file)
            load.reset_mock()


def bare(path):
    """It has no Builder, converter or reference, and feeds zeros in the place of drawn data."""
    import tensorrt as trt

    device, logger = Device(), trt.Logger(trt.Logger.ERROR)
    runtime, engine.Buffer = trt.Runtime(logger), PlainBuffer
    backend = SimpleNamespace(trt=trt, features=detect(trt), errors=[], refusal=RuntimeError)
    began, plans = time.perf_counter(), 0
    with path.open("rb") as file:
        while file.peek(1):
            plan, spec, feeds = pickle.load(file)
            loaded = engine.TensorRTEngine(backend, device, runtime, plan, 0.0, spec)
            for given, drawn in feeds:
                zeros = {
                    name: np.zeros(shape, DTYPES[spec.inputs[name].dtype]) for name, shape in drawn.items()
                }
                loaded.run(zeros | given)
            del loaded
            plans += 1
    print(
        f"bare: {plans} plans, {1e3 * (time.perf_counter() - began) / plans:.1f} ms each once started",
        flush=True,
    )


def main():
    parser = whole_runs.parser_of(__doc__)
    parser.add_argument("--jobs", action="append", default=[], help="also time the run with so many workers")
    parser.add_argument(
        "--cache", help="a cache folder to use and keep, which may spare the first run its builds"
    )
    arguments = parser.parse_args()
    options = ["--backend=tensorrt", *whole_runs.options_of(arguments)]
    with whole_runs.empty_caches() as folder:
        if arguments.cache:
            os.environ["TRTCONFORM_CACHE_DIR"] = arguments.cache
        first = whole_runs.harness(*options)
        print(f"the first run: {len(first.run.results)} cases in {first.seconds:.1f} s", flush=True)
        target = Target("tensorrt", tactic_sources=arguments.tactic_sources)
        whole_runs.apart(save_plans, target, first, folder / "plans")
        limit = whole_runs.apart(bare, folder / "plans")
        print(f"bare: {limit:.1f} s", flush=True)
        for jobs in ([], *([f"--jobs={each}"] for each in arguments.jobs)):
            run, seconds = whole_runs.harness(*options, *jobs)
            print(
                f"cached, {jobs[0] if jobs else 'default jobs'}: {seconds:.1f} s, {seconds / limit:.2f}x; "
                f"{seconds - run.seconds:.1f} s of it to start and report",
                flush=True,
            )


if __name__ == "__main__":
    main()
