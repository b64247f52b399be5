"""A model's weights and real inputs, from files. Nothing here unpickles."""

import importlib.util
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from conformance.models.graph import Graph, Type, spelled
from conformance.models.sizes import check_shapes
from reference.dtypes import DTYPES, Array, Tensors
from reference.sizes import MAX_ELEMENTS
from reports.errors import UsageError
from reports.wording import one_line

_PICKLE = b"\x80"
_ZIP = b"PK"


def file_of(model: Path) -> Path:
    return model.with_name("__params__") if model.name == "__model__" else model.with_suffix(".pdiparams")


def why_drawn(model: Path, graph: Graph) -> str:
    """Nothing if the weights can be read, or there are none."""
    if graph.parameters and not file_of(model).is_file():
        return (
            f"the weights are drawn. To have the real ones read, put {file_of(model).name} beside the model"
        )
    if graph.parameters and not importlib.util.find_spec("paddle"):
        return "the weights are drawn. To have the real ones read: pip install paddlepaddle"
    return ""


def read(path: Path, graph: Graph) -> Tensors:
    """By tensor. The file holds them in the order of their names, and holds no names."""
    names = sorted(set(graph.parameters.values()))
    if not names:
        return {}
    with path.open("rb") as file:
        if file.read(2).startswith((_PICKLE, _ZIP)):
            raise UsageError(
                f"{path} is a pickle or an archive, which is never loaded. Export with paddle.jit.save"
            )
    import paddle

    tensors = [paddle.base.core.DenseTensor() for _ in names]
    for tensor in tensors:
        tensor.set(np.zeros(1, np.float32), paddle.CPUPlace())  # The loader asks each for its place.
    try:
        paddle.base.core.load_combine_func(str(path), names, tensors, False, paddle.CPUPlace())
    except Exception as error:  # Paddle raises all kinds.
        said = re.sub(
            r"\s*\[Hint:.*", "", str(error).rpartition("Error Message Summary:")[2], flags=re.DOTALL
        )
        said = said.strip("- \n")
        raise UsageError(one_line(f"{path} is truncated, corrupt or another model's: {said}")) from error
    loaded = dict(zip(names, map(np.array, tensors), strict=True))
    last = loaded[names[-1]].tobytes()
    # The loader does not notice that the last tensor is cut short.
    if np.memmap(path, mode="r")[path.stat().st_size - len(last) :].tobytes() != last:
        raise UsageError(f"{path} is truncated")
    return {
        tensor: _fitted(path, name, loaded[name], graph.types[tensor])
        for tensor, name in graph.parameters.items()
    }


def _fitted(path: Path, name: str, array: Array, kind: Type) -> Array:
    array = (
        array.view(DTYPES["bfloat16"]) if (array.dtype.name, kind.dtype) == ("uint16", "bfloat16") else array
    )
    if array.dtype.name != kind.dtype or (array.shape or (1,)) != (kind.dims or (1,)):
        found, wanted = f"{array.dtype} {spelled(array.shape)}", f"{kind.dtype} {spelled(kind.dims)}"
        raise UsageError(one_line(f"{path} is another model's: it has {found} for {name}, which is {wanted}"))
    return array.reshape(kind.dims)


def input_files(options: Sequence[str]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for option in options:
        name, _, path = option.partition("=")
        if not (name and path):
            raise UsageError(f"--input takes NAME=FILE.npy, not {option!r}")
        if name in files:
            raise UsageError(f"--input names {name} twice")
        files[name] = Path(path).expanduser()
    return files


def read_inputs(options: Sequence[str], types: Mapping[str, Type]) -> Tensors:
    inputs = {}
    for name, path in input_files(options).items():
        try:
            array = np.lib.format.open_memmap(path, "r")
        except (OSError, ValueError, EOFError, OverflowError) as error:
            why = getattr(error, "strerror", None) or f"it is truncated, or no .npy file of numbers: {error}"
            raise UsageError(one_line(f"--input {name}={path}: {why}")) from error
        source = f"--input {name}={path}, of {spelled(array.shape)},"
        check_shapes(source, types, name, [array.shape])
        if array.dtype.name != types[name].dtype:
            raise UsageError(f"{source} is {array.dtype.name}, and the model takes {types[name].dtype}")
        if array.size > MAX_ELEMENTS:
            raise UsageError(f"{source} has more than {MAX_ELEMENTS:,} elements")
        inputs[name] = np.array(array, DTYPES[array.dtype.name], order="C")
    return inputs
