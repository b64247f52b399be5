"""Paddle2ONNX's export, and then TensorRT's ONNX parser."""

import ast
import contextlib
import functools
import hashlib
import importlib.metadata
import inspect
import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from conformance.backends.base import Engine, Refused
from conformance.backends.network import NetworkBackend
from conformance.backends.recorder import unwrapped
from conformance.cases.case import EngineSpec
from conformance.execution.forked import Aborted, Forked
from conformance.routes.base import Definition
from conformance.routes.excerpts import suffix_of
from conformance.routes.paddle3.stand_ins import is_rtx
from conformance.routes.program import ProgramRoute
from reference.dtypes import Tensors
from reference.errors import Lacking
from reports.errors import UsageError

COMMAND_DEFAULTS = {"opset_version": 9}
"""Where the paddle2onnx command differs from its function."""
MAX_TENSORS = 1000
"""flip becomes one for each element of its axis."""
_PACKAGES = ("paddlepaddle", "onnx", "onnxruntime", "polygraphy", "onnx-graphsurgeon")
_NOT_IN_RTX = re.compile(r"(NonZero|ROIAlign) plugin")
_OPSET = re.compile(r"Use opset_version = (\d+)")
_NO_MAPPER = re.compile(r"There are some operators not supported yet, including ([\w., ]*\w)")


class Paddle2OnnxRoute(ProgramRoute):
    def __init__(self, backend: NetworkBackend) -> None:
        super().__init__(backend)
        # Without the last three, the export would skip its constant folding and say so only in a warning.
        modules = ("paddle2onnx", "polygraphy.backend.onnx", "onnx_graphsurgeon", "onnxruntime", "sympy")
        self.imported("In a checkout, on Python 3.10 to 3.12: pip install '.[onnx]'", *modules)
        import paddle2onnx
        from polygraphy import config

        config.AUTOINSTALL_DEPS = False  # The export asks for it, and Polygraphy would then run pip.
        self.options = options_of(backend.target.route_option or ())
        _check(self.options, paddle2onnx.export)
        self.version = paddle2onnx.__version__
        self.versions = {
            each.name: each.version
            for name in _PACKAGES
            for each in importlib.metadata.distributions(name=name)
        }
        self.settings = {name: str(each) for name, each in self.options.items()}
        self._child = Forked()
        self._opset_of = functools.cache(self._probed_opset)
        self._exported: tuple[EngineSpec, bytes] | None = None

    def define(self, spec: EngineSpec, builder: Any) -> Definition:
        with self.saved(spec) as saved:
            file = self._export(saved.path, self.options_for(spec))
        if (count := _tensors_in(file)) > MAX_TENSORS * max(len(spec.steps), 1):
            raise Lacking(f"the export has {count:,} tensors for one op, and would take minutes to build")
        self._exported = spec, file
        network = unwrapped(builder).create_network(self.network_flags)
        parser = self.backend.trt.OnnxParser(network, self.backend.logger)
        if not parser.parse(file):
            errors = " ".join(parser.get_error(index).desc() for index in range(parser.num_errors))
            if is_rtx(self.backend.trt) and (found := _NOT_IN_RTX.search(errors)):
                raise Lacking(f"TensorRT-RTX's parser lacks {found[1]}, which TensorRT's has")
            raise Refused("TensorRT", f"TensorRT's ONNX parser refused the file: {errors}")
        for tensor in map(network.get_input, range(network.num_inputs)):
            if tensor.name not in spec.inputs:
                raise Lacking("the exported file has no operator, and gives its input back")
        return self.definition(spec, saved, network, hashlib.sha256(file).hexdigest(), owner=parser)

    def options_for(self, spec: EngineSpec) -> dict[str, Any]:
        """One op of a model raises the opset of all the others."""
        opset = spec.source and self._opset_of(spec.source.path)
        return self.options | ({"opset_version": opset} if opset else {})

    def _probed_opset(self, path: Path) -> int | None:
        """The export needs no weights for that, and names it before it can fail on an op."""
        with tempfile.TemporaryDirectory(prefix="trtconform-") as folder:
            shutil.copy(path, Path(folder, "model" + suffix_of(path)))
            try:
                return self._child.call(_opset, Path(folder, "model"), self.options)
            except Aborted as aborted:
                return int(found[1]) if (found := _OPSET.search(aborted.printed)) else None

    def _export(self, model: Path, options: dict[str, Any]) -> bytes:
        try:
            return self._child.call(_export, model, options)
        except Aborted as aborted:
            if found := _NO_MAPPER.search(aborted.printed):
                raise Lacking(f"Paddle2ONNX has no mapper for {found[1]}") from aborted
            if "Due to the unsupported operators" in aborted.printed:  # Its list of them may be lost.
                raise Lacking("Paddle2ONNX has no mapper for an op of this model") from aborted
            said = re.findall(r"(?:\[ERROR\]|what\(\):)\s*(?:\[Paddle2ONNX\])?([^\x1b\n]*)", aborted.printed)
            why = " ".join(dict.fromkeys(map(str.strip, said))) or "it gave no reason"
            raise Refused("Paddle", f"Paddle2ONNX {aborted}: {why}") from aborted

    def witness(self, spec: EngineSpec) -> Engine | None:
        is_exported = self._exported and self._exported[0] is spec
        return _OnnxRuntime(self._child, *self._exported) if self._exported and is_exported else None


def options_of(words: Sequence[str]) -> dict[str, Any]:
    """A value is a Python literal, or else text."""
    options: dict[str, Any] = dict(COMMAND_DEFAULTS)
    for name, _, text in (word.partition("=") for word in words):
        options[name] = text
        with contextlib.suppress(ValueError, SyntaxError):
            options[name] = text if text == "None" else ast.literal_eval(text)  # The export takes "None".
    return options


def _check(options: Mapping[str, Any], export: Any) -> None:
    after_the_paths = list(inspect.signature(export).parameters.values())[3:]
    defaults = {each.name: each.default for each in after_the_paths}
    for name, value in options.items():
        if name not in defaults:
            raise UsageError(f"--route-option {name}: choose from {', '.join(defaults)}")
        if defaults[name] is not None and type(value) is not type(defaults[name]):
            raise UsageError(f"--route-option {name} takes a value like {defaults[name]!r}, not {value!r}")


def _export(model: Path, options: dict[str, Any]) -> bytes:
    import paddle2onnx

    os.chdir(model.parent)  # Where shape inference fails, it leaves a file in the working folder.
    try:
        file = next(each for each in model.parent.iterdir() if each.suffix in (".json", ".pdmodel"))
        paddle2onnx.export(str(file), f"{model}.pdiparams", f"{model}.onnx", **options)
    finally:
        os.chdir(model.parent.parent)
    return model.with_suffix(".onnx").read_bytes()


def _opset(model: Path, options: dict[str, Any]) -> int:
    import onnx

    file = onnx.load_from_string(_export(model, options | {"optimize_tool": "None"}))
    return int(file.opset_import[0].version)


def _tensors_in(file: bytes) -> int:
    import onnx

    return sum(len(node.output) for node in onnx.load_from_string(file).graph.node)


class _OnnxRuntime(Engine):
    def __init__(self, child: Forked, spec: EngineSpec, file: bytes) -> None:
        self._child, self._spec, self._file = child, spec, file

    def run(self, inputs: Tensors) -> Tensors:
        if any(each.dtype.name == "bfloat16" for each in inputs.values()):
            raise Lacking("ONNX Runtime takes no bfloat16, so it cannot tell whose fault that is")
        try:
            outputs = self._child.call(_on_onnx_runtime, self._file, inputs)
        except Aborted as aborted:
            if "NOT_IMPLEMENTED" in aborted.printed:
                raise Lacking("ONNX Runtime has no kernel to tell whose fault that is") from aborted
            raise Refused("Paddle", aborted.printed[-500:]) from aborted
        return dict(zip(self._spec.output_names, outputs, strict=True))


@functools.lru_cache(1)
def _session(file: bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])


def _on_onnx_runtime(file: bytes, inputs: Tensors) -> Any:
    session = _session(file)
    fed = {  # A case holds a model's sizes as int32.
        each.name: inputs[each.name].astype("int64") if each.type == "tensor(int64)" else inputs[each.name]
        for each in session.get_inputs()
    }
    return session.run(None, fed)


ROUTE = Paddle2OnnxRoute
