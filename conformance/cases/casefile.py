"""Case files: JSON Lines, one case a line. docs/cases.md has the format."""

import collections
import hashlib
import io
import json
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from conformance.cases import profiles
from conformance.cases.case import Case, EngineSpec, Range, ShapeMode, for_json
from conformance.cases.drawn import stand_in, with_drawn
from reference.accuracy import Outcome
from reference.catalogue import Op, catalogue
from reference.dtypes import DTYPES, Array, Tensors, is_float
from reference.errors import InvalidInput, Unsupported
from reference.judging import decisive_checks, first_fault, misfit
from reference.sizes import TooLarge
from reference.slots import flat, grouped
from reports.bounded import read_bounded
from reports.errors import UsageError

MAX_FILE_BYTES = 1 << 30
MAX_RANK = 32
MAX_OUTPUTS = 1 << 16
_NON_FINITE = ("nan", "inf", "-inf")


class _Tensor(msgspec.Struct, forbid_unknown_fields=True):
    dtype: str
    shape: list[Annotated[int, msgspec.Meta(ge=0, lt=2**31)]]
    data: list[bool | int | float | str] | str
    """Its values, or the kind of data to draw."""


_Slot = _Tensor | Annotated[list[_Tensor], msgspec.Meta(min_length=1)]


class _Line(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    name: str = ""
    op: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_]+\Z", max_length=100)]
    attrs: dict[str, Any] = {}
    inputs: dict[str, _Slot] = {}
    outputs: dict[str, _Slot] | None = None
    error: bool = False
    shape_mode: ShapeMode = "static"
    fp16_inside: bool = False
    profile: dict[str, Range] = {}


def read(path: Path) -> list[Case]:
    cases, uses = [], collections.Counter[str]()
    for number, text in _lines(path):
        try:
            cases.append(_case(msgspec.json.decode(text, type=_Line), uses))
        except (msgspec.DecodeError, ValueError, OverflowError, RecursionError) as error:
            hint = (
                '. Write "nan", "inf" and "-inf" in quotes'
                if re.search(r"[\[,: ]-?(NaN|Infinity)", text)
                else ""
            )
            raise UsageError(f"{path}, line {number}: {error}{hint}") from error
    if not cases:
        raise UsageError(f"{path} holds no cases")
    return cases


def parse(text: str) -> Case:
    """The case of one line, with the id that it has in a file where it comes once."""
    return _case(msgspec.json.decode(text, type=_Line), collections.Counter())


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        content = read_bounded(path, "a case file", MAX_FILE_BYTES)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", errors="surrogateescape")
    return ((number, text) for number, text in enumerate(lines, 1) if text.strip())


def _case(line: _Line, uses: collections.Counter[str]) -> Case:
    if line.error and line.outputs is not None:
        raise ValueError('a case has either "outputs" or "error": true, not both')
    given, outputs, attrs = line.inputs, line.outputs, line.attrs
    if op := catalogue().get(line.op):
        _check_names("input", given, op.inputs, op.required_inputs)
        given = {slot: given[slot] for slot in op.inputs if slot in given}
        for slot, each in given.items():
            if isinstance(each, list) != (slot in op.list_inputs):
                raise ValueError(
                    f"{slot} takes {'a list of tensors' if slot in op.list_inputs else 'one tensor'}"
                )
        attrs = typed_attrs(op, attrs)
        shapes = {name: each.shape for name, each in flat(given).items()}
        if op.output_count and (count := op.output_count(op.with_defaults(attrs), shapes)) > MAX_OUTPUTS:
            raise ValueError(f"it would have {count:,} outputs, and a case may have at most {MAX_OUTPUTS:,}")
        if outputs is not None:
            outputs = {slot: each for slot, each in outputs.items() if slot not in op.training_outputs}
            names = op.output_names(attrs, shapes)
            _check_names("output", flat(outputs), names, names)
    elif outputs == {}:
        raise ValueError('"outputs" is empty')
    inputs = {name: _array(name, tensor) for name, tensor in flat(given).items()}
    kinds = {name: each.data for name, each in flat(given).items() if isinstance(each.data, str)}
    if outputs and (kinds or any(isinstance(each.data, str) for each in flat(outputs).values())):
        raise ValueError('a case with "outputs" must list all of its data')
    expected = None if outputs is None else {name: _array(name, each) for name, each in flat(outputs).items()}
    if op and op.doubles and expected and _is_legacy(op, attrs, inputs, expected):
        attrs = op.as_legacy(attrs)
    spec = EngineSpec.fitting(line.op, attrs, inputs, line.shape_mode, line.fp16_inside)
    spec = profiles.widened(spec, line.profile)
    case = Case(_id(line, uses), spec, inputs, outputs=expected, invalid=line.error, name=line.name)
    return with_drawn(case, kinds) if kinds else case


def _is_legacy(op: Op, attrs: dict[str, Any], inputs: Tensors, outputs: Tensors) -> bool:
    """A line does not say which Paddle gave its outputs. They tell, where the two differ."""

    def explains(reading: dict[str, Any]) -> bool:
        try:
            own = op(inputs, reading)
        except (InvalidInput, Unsupported, TooLarge):
            return False
        outcome = Outcome(own, outputs, inputs, op.with_defaults(reading))
        return not (misfit(own, outputs) or first_fault(decisive_checks(op.rule, outcome, ())))

    return not explains(attrs) and explains(op.as_legacy(attrs))


def _id(line: _Line, uses: collections.Counter[str]) -> str:
    """From the name or else the content, so that it survives an edit to other lines."""
    name = re.sub(r"[^A-Za-z0-9_.-]+", "_", line.name)[:100]
    if not name or name != line.name:
        digest = hashlib.sha256(msgspec.json.encode(line.name or line, order="sorted")).hexdigest()[:8]
        name = f"{name}.{digest}".lstrip(".")
    stem = f"{line.op}-{name}"
    uses[stem.lower()] += 1
    # The ending keeps -k with one id from matching a longer one.
    return f"{stem}-{uses[stem.lower()]}.case"


def _check_names(kind: str, given: Mapping[str, Any], known: Any, required: Any = ()) -> None:
    if unknown := [name for name in given if name not in known]:
        raise ValueError(f"unknown {kind} {unknown[0]!r}: the op has {', '.join(known) or 'none'}")
    if absent := [name for name in required if name not in given]:
        raise ValueError(f"the {kind} {absent[0]} is missing")


def typed_attrs(op: Op, attrs: dict[str, Any]) -> dict[str, Any]:
    _check_names("attribute", attrs, op.attributes)
    typed = {}
    for name, value in attrs.items():
        kind = op.attributes[name].annotation
        try:
            typed[name] = msgspec.convert(value if kind is str else _from_json(value), kind)
        except msgspec.ValidationError as error:
            raise ValueError(f"attribute {name}: {error}") from error
    return typed


def _from_json(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_from_json, value))
    return float(value) if value in _NON_FINITE else value


def _array(slot: str, tensor: _Tensor) -> Array:
    if len(tensor.shape) > MAX_RANK:
        raise ValueError(f"{slot} has rank {len(tensor.shape):,}, and a tensor may have at most {MAX_RANK}")
    if tensor.dtype not in DTYPES:
        raise ValueError(f"{slot}: unknown dtype {tensor.dtype!r}: choose from {', '.join(DTYPES)}")
    if isinstance(tensor.data, str):
        return stand_in(slot, tensor.dtype, tensor.shape, tensor.data)
    if len(tensor.data) != math.prod(tensor.shape):
        raise ValueError(
            f"{slot}: shape {tensor.shape} needs {math.prod(tensor.shape)} values, not {len(tensor.data)}"
        )
    dtype = DTYPES[tensor.dtype]
    unfit: list[Any]
    if is_float(dtype):
        unfit = [each for each in tensor.data if isinstance(each, bool | str) and each not in _NON_FINITE]
    else:
        low, high = (0, 1) if tensor.dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        unfit = [each for each in tensor.data if isinstance(each, str) or each % 1 or not low <= each <= high]
    if unfit:
        raise ValueError(f"{slot}: {unfit[0]!r} is not a value of {tensor.dtype}")
    if not is_float(dtype):
        return np.array([int(each) for each in tensor.data], dtype).reshape(tensor.shape)
    wide = np.array([float(each) for each in tensor.data])
    with np.errstate(over="ignore"):
        array = wide.astype(dtype)
    if (overflowed := wide[np.isfinite(wide) & ~np.isfinite(array)]).size:
        raise ValueError(f"{slot}: {overflowed[0]} is too large for {tensor.dtype}")
    return array.reshape(tensor.shape)


def line_of(case: Case, seed: int) -> str:
    """A case as a line of a case file."""

    def spelled(tensors: Tensors) -> dict[str, _Tensor]:
        return {
            slot: _Tensor(
                each.dtype.name, list(each.shape), [for_json(value) for value in each.ravel().tolist()]
            )
            for slot, each in tensors.items()
        }

    spec, inputs = case.engine, case.inputs(seed)
    line = _Line(
        name=case.name,
        op=spec.op,
        attrs={name: for_json(value) for name, value in spec.attrs.items()},
        inputs=grouped(spelled(inputs)),
        outputs=None if case.outputs is None else grouped(spelled(case.outputs)),
        error=case.invalid,
        shape_mode=spec.shape_mode,
        fp16_inside=spec.fp16_inside,
        profile=profiles.of(spec, inputs),
    )
    return json.dumps(msgspec.to_builtins(line), separators=(",", ":"))
