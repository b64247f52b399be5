"""A model's own file, cut down to an engine's ops. They stay just as the file spells them."""

from pathlib import Path
from typing import Any, NamedTuple

from conformance.cases.case import EngineSpec
from conformance.routes.excerpts import pdmodel, pir
from conformance.routes.excerpts.edges import Edges
from reference.dtypes import Tensors
from reference.errors import Lacking


class Excerpt(NamedTuple):
    suffix: str
    model: bytes
    parameters: Tensors


def suffix_of(path: Path) -> str:
    """Paddle 2's `__model__` has none."""
    return ".json" if path.suffix.lower() == ".json" else ".pdmodel"


def excerpt_of(spec: EngineSpec, seed: int) -> Excerpt:
    source = spec.source
    assert source
    if absent := [name for name in spec.output_names if name not in source.outputs]:
        raise Lacking(f"the file gives this op no output {absent[0]}")
    suffix = suffix_of(source.path)
    cut = pir.cut if suffix == ".json" else pdmodel.cut
    edges, fetched = Edges(spec, source, seed), [source.outputs[name] for name in spec.output_names]
    return Excerpt(suffix, cut(source.path, source.positions, edges, fetched), edges.parameters)


def save(path: str, suffix: str, model: bytes, parameters: Tensors) -> None:
    """Write a model and its weights. Scripts hold a copy."""
    from pathlib import Path

    import paddle

    Path(path + suffix).write_bytes(model)
    if names := sorted(parameters):
        tensors = [paddle.base.core.DenseTensor() for _ in names]
        for tensor, name in zip(tensors, names, strict=True):
            array = parameters[name]
            tensor.set(array.view("uint16") if array.dtype.name == "bfloat16" else array, paddle.CPUPlace())
        paddle.base.core.save_combine_func(tensors, names, path + ".pdiparams", True, False, False)


def load(path: str, executor: Any) -> Any:
    """The program of a saved model, as paddle.tensorrt.convert reads it. Scripts hold a copy."""
    import os
    from pathlib import Path
    from unittest import mock

    import paddle

    if not Path(path + ".pdmodel").exists():
        return paddle.static.load_inference_model(path, executor)[0]
    with paddle.pir_utils.OldIrGuard(), mock.patch.dict(os.environ, FLAGS_enable_pir_in_executor="1"):
        return paddle.static.load_inference_model(path, executor)[0]
