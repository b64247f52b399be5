"""The reference of several ops, and the rule that they are judged by. docs/models.md states it."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from ml_dtypes import finfo

from conformance.cases.case import EngineSpec, Step
from conformance.judging.roundings import roundings_of
from reference.accuracy import Close, Holds, Outcome
from reference.catalogue import Op, catalogue
from reference.dtypes import DTYPES, Array, Tensors, is_float
from reference.judging import decisive_checks, first_fault, misfit
from reference.slots import slot_of

NOISE, NOISE_IN_FP16 = 2.0**-14, 2.0**-10
"""How far each op's operands are shaken: as a GPU's approximate functions may, or two roundings to fp16."""
MARGIN = 8
"""An engine may be so many times as far off as the shaken references."""
MOST = 0.25
"""Of an output's own root mean square. Past that it is wrong, however little its model can stand."""


@functools.lru_cache(4)
def reference_of(spec: EngineSpec) -> Op:
    def function(*arrays: Array) -> tuple[Array, ...]:
        values = evaluated(spec, dict(zip(spec.inputs, arrays, strict=True)))
        return tuple(values[name] for name in spec.results)

    open_ended = spec.results if any(step.decides for step in spec.steps) else ()
    rule = functools.partial(_rule, spec)
    return Op(
        spec.op,
        function,
        tuple(DTYPES),
        tuple(spec.inputs),
        spec.results,
        index_outputs=spec.results,
        open_ended=open_ended,
        rule=rule,
    )


def evaluated(
    spec: EngineSpec,
    inputs: Tensors,
    shaken: Callable[[Array], Array] = lambda x: x,
    choices: Tensors | None = None,
    keep_all: bool = False,
) -> Tensors:
    """The engine's outputs. With `choices`, each step that decides gives what it has there."""
    values = dict(inputs)
    last_reader = {name: step for step in spec.steps for name in step.inputs.values()}
    for step in spec.steps:
        op = catalogue()[step.spec.op]
        if step.decides and choices is not None:
            values |= {name: choices[name] for name in step.outputs.values()}
            continue
        is_exact = step.follows_shapes or step.spec.moves_data
        operands = {
            name: values[tensor] if is_exact or slot_of(name) in op.shape_inputs else shaken(values[tensor])
            for name, tensor in step.inputs.items()
        }
        outputs = op(operands, step.spec.attrs)
        values |= {tensor: outputs[name] for name, tensor in step.outputs.items()}
        for tensor in () if keep_all else step.inputs.values():
            if last_reader[tensor] is step and tensor not in spec.results:
                values.pop(tensor, None)
    return values


def _rule(spec: EngineSpec, outcome: Outcome) -> Iterator[Close | Holds]:
    """A choice is judged on the engine's own operands, and the references then go on from it."""
    deciding, got = [step for step in spec.steps if step.decides], outcome.got
    checks = [
        check for step in deciding for check in _of_choice(step, {**outcome.inputs, **got}, spec.fp16_inside)
    ]
    yield from checks
    if first_fault(checks):
        return
    want = evaluated(spec, outcome.inputs, choices=got) if deciding else outcome.want
    chosen = {name for step in deciding for name in step.outputs.values()}
    others = {name: each for name, each in got.items() if name not in chosen}
    if reason := misfit(others, {name: want[name] for name in others}):
        yield _failed(next(iter(others)), reason)
    else:
        yield from within_limits(
            Outcome(others, want, outcome.inputs, limits_of(spec, outcome.inputs, want, got))
        )


def limits_of(spec: EngineSpec, inputs: Tensors, want: Tensors, choices: Tensors) -> dict[str, list[float]]:
    """For each float output, of its largest error and of its errors' root mean square."""
    noise, random = NOISE_IN_FP16 if spec.fp16_inside else NOISE, np.random.default_rng(0)

    def shaken(x: Array) -> Array:
        if not is_float(x.dtype):
            return x
        size = max(noise, float(finfo(x.dtype).eps))
        return np.asarray(x * (1 + size * (2 * random.random(x.shape, np.float32) - 1)), x.dtype)

    rough, limits = evaluated(spec, inputs, shaken, choices), {}
    for name in (each for each in spec.results if is_float(want[each].dtype)):
        sizes, moves = _sizes(want[name], 0), _sizes(rough[name], want[name])
        largest, typical = (
            MARGIN * max(move, noise * size / 2) for move, size in zip(moves, sizes, strict=True)
        )
        limits[name] = [largest, min(typical, MOST * sizes[1])]
    return limits


def within_limits(outcome: Outcome) -> Iterator[Close | Holds]:
    """The limits are its attributes, so that a repro script can carry this rule."""
    for name, got in outcome.got.items():
        want = outcome.want[name]
        if name not in outcome.attrs:
            yield Close(name, got, want)
            continue
        largest, typical = map(np.array, outcome.attrs[name])
        yield Close(name, got, want, zeros_tie=True, may_flush=True, slack=largest)
        error = np.array(_sizes(got, want)[1])
        if error > typical:
            yield Holds(
                name, error, np.array(False), f"its errors' root mean square to be at most {typical:.3g}"
            )


def _of_choice(step: Step, tensors: Tensors, fp16_inside: bool) -> Iterator[Close | Holds]:
    op, attrs = catalogue()[step.spec.op], step.spec.full_attrs
    inputs = {name: tensors[tensor] for name, tensor in step.inputs.items()}
    got, want = {name: tensors[tensor] for name, tensor in step.outputs.items()}, op(inputs, step.spec.attrs)
    if reason := misfit(got, {name: want[name] for name in got}, op.open_ended):
        yield _failed(next(iter(step.outputs.values())), reason)
        return
    roundings = roundings_of(op, inputs, step.spec.attrs, want) if fp16_inside else ()
    for check in decisive_checks(op.rule, Outcome({**want, **got}, want, inputs, attrs), roundings):
        if check.output in step.outputs:
            yield replace(check, output=step.outputs[check.output])


def _failed(output: str, reason: str) -> Holds:
    return Holds(output, np.array("unlike the reference's"), np.array(False), f"the same, but {reason}")


def _sizes(values: Array, origin: Array | float) -> tuple[float, float]:
    """The largest distance from `origin`, and the root mean square of all that are finite."""
    with np.errstate(invalid="ignore"):
        distances = abs(values.astype(np.float64) - origin)
    finite = distances[np.isfinite(distances)]
    return (float(finite.max()), float(np.sqrt(np.mean(finite**2)))) if finite.size else (0.0, 0.0)
