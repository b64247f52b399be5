"""Finds a model's file, and reads it."""

from pathlib import Path

import msgspec

from conformance.models import pdmodel, pir
from conformance.models.graph import Graph
from reports.errors import UsageError
from reports.wording import one_line, some_of

MAX_FILE_BYTES = 128 << 20
_LEGACY_NAMES = (".pdmodel", "__model__")


def file_of(path: Path) -> Path:
    """The file itself, or the one model in a folder."""
    if path.is_file():
        return path
    if not path.is_dir():
        raise UsageError(f"--model {path}: there is no such file or folder")
    models = sorted(each.name for each in path.iterdir() if each.is_file() and _is_model(each))
    if not models:
        raise UsageError(f"{path} holds no saved model: neither Paddle 3's .json nor a .pdmodel")
    if len(models) > 1:
        raise UsageError(f"{path} holds {len(models)} models: give --model one of {some_of(models)}")
    return path / models[0]


def _is_model(path: Path) -> bool:
    if path.suffix.lower() != ".json":
        return path.name.lower().endswith(_LEGACY_NAMES)
    with path.open("rb") as file:  # A model's folder often holds other JSON, such as a tokenizer's.
        return b'"base_code"' in file.read(1024)


def read(path: Path) -> Graph:
    if path.suffix in (".pdiparams", ".pdparams"):
        raise UsageError(
            f"{path} holds weights: give --model the .json or .pdmodel that paddle.jit.save wrote"
        )
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UsageError(f"{path}: a model, without its weights, may be at most {MAX_FILE_BYTES >> 20} MiB")
    parse, kind = (
        (pir.parse, "Paddle 3's .json") if path.suffix.lower() == ".json" else (pdmodel.parse, ".pdmodel")
    )
    try:
        return parse(path.read_bytes())
    except (ValueError, msgspec.DecodeError, LookupError, TypeError, OverflowError, RecursionError) as error:
        fault = error if isinstance(error, ValueError | msgspec.DecodeError) else repr(error)
        raise UsageError(
            f"{path} is truncated, corrupt or no Paddle model. Read as {kind}: {one_line(str(fault))}"
        ) from error
