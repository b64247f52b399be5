"""Writes the script. A template for each backend runs the case, and another judges its outputs."""

import inspect
import math
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from conformance import casefile
from conformance.backends import fpga_model, paddle_trt
from conformance.backends.base import Backend
from conformance.cases import Case
from conformance.options import Target
from conformance.repro import calls
from conformance.repro.shrink import Failure
from conformance.runner import Runner
from conformance.supervisor import Died
from conformance.verdict import expected_in_fp16, expected_of, in_fp16
from reference.accuracy import Close, Outcome
from reference.catalogue import catalogue
from reference.dtypes import Array, is_float
from reports.errors import UsageError
from reports.results import Environment
from reports.wording import one_line

TEMPLATES = Path(__file__).with_name("templates")
WIDTH = 100
TRACEBACK_LINES = 5


def script_for(failure: Failure, runner: Runner, target: Target, environment: Environment) -> str:
    case, spec = failure.case, failure.case.engine
    try:
        values = runner.call(_judging, case, failure.result.not_judged)
    except Died as death:
        raise UsageError(f"the reference or rule of {spec.op} gives nothing for a script: {death}") from death
    inputs, expected = case.inputs(target.seed), values["expected"]
    is_network = target.backend in ("tensorrt", "sim")
    return (
        _templates()
        .get_template("script.jinja")
        .render(
            values,
            runner="tensorrt" if is_network else target.backend,
            calls=calls.record(runner, spec) if is_network else None,
            spec=spec,
            op=catalogue().get(spec.op),
            inputs=inputs,
            dtypes={each.dtype.name for each in [*inputs.values(), *(expected or {}).values()]},
            result=failure.result,
            log=_innermost_frames(failure.result.log),
            environment=environment,
            line=casefile.line_of(case, target.seed),
            fpga_model=fpga_model,
            paddle_trt=paddle_trt,
        )
    )


def _innermost_frames(log: str) -> list[str]:
    """A traceback ends with them, and the dump of a crash or a hang starts with them."""
    _, is_dump, frames = log.rpartition("(most recent call first):")
    lines = frames.strip().splitlines()
    return lines[:TRACEBACK_LINES] if is_dump else lines[-TRACEBACK_LINES:]


def _judging(backend: Backend, case: Case, not_judged: list[str]) -> dict[str, Any]:
    """What the script holds the outputs to. It runs in the worker, which alone has users' references."""
    spec, inputs = case.engine, case.inputs(backend.target.seed)
    op = catalogue().get(spec.op)
    values: dict[str, Any] = {"expected": None, "in_fp16": None}
    values["index_outputs"] = op.index_outputs if op else ()
    try:
        expected = expected_of(case, inputs)
        if isinstance(expected, Exception):
            return values
        judged = [slot for slot in expected if slot not in not_judged]
        values["expected"] = {slot: expected[slot] for slot in judged}
        values["bounds"] = _bounds(backend, spec.op, Outcome(expected, expected, inputs, spec.full_attrs))
        if halves := expected_in_fp16(case, backend, inputs):
            values["in_fp16"] = {slot: halves[slot] for slot in judged}
            rounded = Outcome(halves, halves, in_fp16(inputs), spec.full_attrs)
            values["bounds_in_fp16"] = _bounds(backend, spec.op, rounded)
    except (Exception, SystemExit) as error:
        raise UsageError(
            f"the reference or rule of {spec.op} gives nothing for a script: {error!r}"
        ) from error
    return values


def _bounds(backend: Backend, op: str, outcome: Outcome) -> dict[str, dict[str, object]]:
    """What the backend's rule allows each output, as keywords of the script's `compare`."""
    checks = backend.rule(catalogue()[op])(outcome) if op in catalogue() else ()
    return {
        check.output: {
            name: each for name in ("ulps", "zeros_tie", "may_flush") if (each := getattr(check, name))
        }
        | ({} if check.slack is None else {"slack": np.asarray(check.slack, np.float64)})
        for check in checks
        if isinstance(check, Close) and not check.what
    }


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(py=_source, comment=_comment, definition=inspect.getsource)
    return templates


def _comment(text: str) -> str:
    lines = textwrap.wrap(one_line(text, 1000), WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(f"# {line}" for line in lines)


def _source(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return _array(value)
    if isinstance(value, Mapping):
        return _bracketed("{}", [f"{key!r}: {_source(each)}" for key, each in value.items()])
    if isinstance(value, list | tuple):
        return _bracketed("[]", [_source(each) for each in value])
    if isinstance(value, float) and math.isnan(value):
        return "-nan" if np.signbit(value) else "nan"
    return repr(value)


def _bracketed(brackets: str, items: list[str]) -> str:
    text = ", ".join(items)
    if len(text) > WIDTH - 20 or "\n" in text:
        text = "\n" + textwrap.indent("".join(f"{each},\n" for each in items), "    ")
    return brackets[0] + text + brackets[1]


def _array(array: Array) -> str:
    values = array.ravel().tolist()
    if array.dtype in (np.float16, np.float32):  # Their shortest spellings, which read back the same.
        values = [float(str(each)) if np.isfinite(each) else float(each) for each in array.ravel()]
    elif is_float(array.dtype):
        values = [float(each) for each in values]
    text = ", ".join(map(_source, values))
    if len(text) > WIDTH - 40:
        text = "\n" + textwrap.indent(textwrap.fill(text, WIDTH, break_on_hyphens=False), "    ") + "\n"
    flat = (
        f"bfloat16([{text}])"
        if array.dtype.name == "bfloat16"
        else f'np.array([{text}], "{array.dtype.name}")'
    )
    return flat if array.ndim == 1 else f"{flat}.reshape({list(array.shape)})"
