"""A converter's calls to TensorRT, as the statements of a script."""

import contextlib
import pickle
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conformance.backends.base import Backend
from conformance.backends.network import NetworkBackend
from conformance.backends.recorder import Recorder
from conformance.cases.case import EngineSpec
from conformance.execution.runner import Runner
from conformance.execution.supervisor import Died
from reference.dtypes import Array


@dataclass
class Calls:
    lines: list[str]
    weights: list[Array]
    opaque: list[str]
    complete: bool = False
    """False if the converter raised, crashed or hung. The last line is then the last call that it tried."""
    strongly_typed: bool = False
    allows_fp16: bool = False
    """Whether a weakly typed TensorRT would be given the FP16 flag."""


class _SavedRecorder(Recorder):
    def __init__(self, trt: Any, path: Path) -> None:
        super().__init__(trt)
        self._path = path

    def attempting(self, statement: str) -> None:
        self.save(Calls([*self.lines, statement], self.arrays, self.opaque))

    def save(self, calls: Calls) -> None:
        scratch = self._path.with_suffix(".part")
        scratch.write_bytes(pickle.dumps(calls))
        scratch.replace(self._path)


def _record(backend: Backend, spec: EngineSpec, path: Path) -> None:
    assert isinstance(backend, NetworkBackend)
    recorder = _SavedRecorder(backend.trt, path)
    recorder.save(Calls([], [], []))
    builder = recorder.follow(backend.builder, "builder")
    with contextlib.suppress(BaseException):  # The case's own result already tells what was raised.
        backend.configure(definition := backend.define(spec, builder), builder)
        allows_fp16, features = spec.dtype == "float16" or definition.allows_fp16, backend.features
        is_strong = features.strong_typing and not (spec.fp16_inside and backend.sets_fp16_flag)
        recorder.save(Calls(recorder.lines, recorder.arrays, recorder.opaque, True, is_strong, allows_fp16))


def record(runner: Runner, spec: EngineSpec) -> Calls:
    with tempfile.TemporaryDirectory(prefix="trtconform-") as folder:
        path = Path(folder, "calls")
        try:
            runner.call(_record, spec, path)
        except Died:
            if not path.exists():
                raise
        calls: Calls = pickle.loads(path.read_bytes())
    calls.lines = _tidied(calls.lines)
    return calls


def _tidied(lines: list[str]) -> list[str]:
    """Without the lookups that nothing uses, and with the script's own names for its three objects."""
    text = "\n".join(line for line in lines if line != "builder.max_batch_size = 1")
    for noun in ("network", "config", "profile"):
        if made := re.search(rf"^({noun}\d+) = builder\.create_", text, re.MULTILINE):
            text = re.sub(rf"(?<![\w']){made[1]}\b", noun, text)
    text = re.sub(r"^(network = builder\.create_network)\(\d+\)", r"\1(flags)", text, flags=re.MULTILINE)
    kept: list[str] = []
    for line in reversed(text.splitlines()):
        name, _, expression = line.partition(" = ")
        uses = len(re.findall(rf"\b{name}\b", "\n".join(kept))) if name.isidentifier() else None
        if uses == 0 and re.match(r"\w+\.get_", expression):
            continue
        if uses == 1 and kept[0].endswith(f" = {name}.get_output(0)"):
            kept[0] = kept[0].replace(f" = {name}.", f" = {expression}.")
        elif line != "profile = builder.create_optimization_profile()" or uses:
            kept.insert(0, line)
    return kept
