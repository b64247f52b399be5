"""Writes the script. A template for each backend runs the case, and another judges its outputs."""

import inspect
import math
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from conformance.backends import fpga_model, paddle_trt, rejections
from conformance.backends.network import NetworkBackend
from conformance.backends.paddle.api import call_of
from conformance.cases import casefile
from conformance.cases.case import EngineSpec
from conformance.execution.runner import Runner
from conformance.execution.supervisor import Died
from conformance.execution.worker import Raised
from conformance.repro import calls
from conformance.repro.rules import judging_of
from conformance.repro.shrink import Failure
from conformance.routes import excerpts, fusion
from conformance.routes.program import wants_fp16
from conformance.runs.options import Target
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
        values = runner.call(judging_of, case, failure.result.not_judged)
    except (Died, Raised) as error:
        raise UsageError(f"the reference or rule of {spec.op} gives nothing for a script: {error}") from error
    inputs, expected = case.inputs(target.seed), values["expected"]
    route, fed = target.route_traits, {name: each for name, each in spec.inputs.items() if not each.weights}
    return (
        templates()
        .get_template("script.jinja")
        .render(
            values,
            runner=route.script or target.traits.script,
            calls=calls.record(runner, spec) if target.traits.runs_converters and not route.script else None,
            export_options=runner.call(_options_for, spec) if route.script else {},
            fed=fed,
            shapes={name: each.shapes for name, each in fed.items()},
            values_of={name: each.values for name, each in fed.items() if each.values},
            is_half=wants_fp16(spec),
            spec=spec,
            call=not spec.source
            and call_of(spec, {name: each.shape for name, each in inputs.items()}, as_proof=not route.script),
            fusion=fusion,
            excerpts=excerpts,
            excerpt=excerpts.excerpt_of(spec, target.seed) if spec.source else None,
            op=catalogue().get(spec.op),
            inputs=inputs,
            dtypes={each.dtype.name for each in [*inputs.values(), *(expected or {}).values()]},
            result=failure.result,
            log=_innermost_frames(failure.result.log),
            environment=environment,
            line="" if spec.steps or spec.source else casefile.line_of(case, target.seed),
            fpga_model=fpga_model,
            paddle_trt=paddle_trt,
            rejections=rejections,
        )
    )


def _options_for(backend: NetworkBackend, spec: EngineSpec) -> dict[str, Any]:
    return backend.route.options_for(spec)


def _innermost_frames(log: str) -> list[str]:
    """A traceback ends with them, and the dump of a crash or a hang starts with them."""
    _, is_dump, frames = log.rpartition("(most recent call first):")
    lines = frames.strip().splitlines()
    return lines[:TRACEBACK_LINES] if is_dump else lines[-TRACEBACK_LINES:]


def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(py=_source, comment=_comment, definition=inspect.getsource)
    return environment


def _comment(text: str) -> str:
    lines = textwrap.wrap(one_line(text, 1000), WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(f"# {line}" for line in lines)


def _source(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return _array(value)
    if isinstance(value, np.generic):
        return _source(value.item())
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
    flat = f'np.array([{text}], "{array.dtype.name}")'
    return flat if array.ndim == 1 else f"{flat}.reshape({list(array.shape)})"
