"""Runs one case on a backend, and decides its status."""

import traceback
from collections.abc import Callable, Iterable
from dataclasses import replace

import msgspec
import numpy as np

from conformance.backends.base import Backend, CannotTell, Engine, OutOfBounds, Refused
from conformance.backends.paddle.api import quirk_of
from conformance.cases.case import Case, for_json
from conformance.judging.compare import Comparison, compare
from conformance.judging.halves import as_fp16_weights
from conformance.judging.roundings import roundings_of
from reference.accuracy import Outcome, Rule, exact
from reference.dtypes import Tensors
from reference.errors import InvalidInput, Lacking, Undefined, Unsupported
from reference.judging import Rounding, decisive_checks, in_fp16, misfit
from reports.results import AtFault, Result, Status
from reports.wording import clipped

MAX_REASON, MAX_LOG = 2000, 16_000


def result_of(case: Case, status: Status, reason: str = "", log: str = "") -> Result:
    spec = case.engine
    return Result(
        case.id,
        spec.op,
        status,
        name=case.name,
        mode=case.mode,
        dtype=spec.dtype_label,
        shape_mode=spec.shape_mode,
        shape=case.shape,
        data=case.data,
        attrs={name: for_json(value) for name, value in spec.full_attrs.items()},
        input_shapes={
            name: shape
            for name, shape in case.input_shapes.items()
            if not (spec.steps and spec.inputs[name].weights)
        },
        model_ops=list(case.model_ops),
        invalid=case.invalid,
        notes=list(case.notes),
        reason=clipped(reason, MAX_REASON),
        log=clipped(log, MAX_LOG),
    )


def judge(case: Case, backend: Backend, engine: Callable[[], Engine]) -> Result:
    """`engine` builds the case's engine, or gives again what that gave or raised."""
    if case.declined:
        return result_of(case, "unsupported", case.declined)
    if backend.target.traits.needs_given_outputs and case.outputs is None and not case.invalid:
        return result_of(case, "unsupported", "the case gives no outputs to hold the reference to")
    if lack := backend.lacks(
        case.engine, (each.dtype for each in case.engine.inputs.values() if not each.weights)
    ):
        return _declined(case, Lacking(lack))
    inputs = case.inputs(backend.target.seed)
    for array in inputs.values():
        array.flags.writeable = False
    expected = expected_of(case, inputs)
    must_decline = backend.target.traits.tests_converters and case.engine.reference
    if isinstance(expected, Undefined if must_decline else Unsupported):
        return result_of(case, "unsupported", str(expected))
    if lack := backend.lacks(case.engine, _output_dtypes(case, expected)):
        return _declined(case, Lacking(lack))
    if backend.target.route_traits.is_shipped and (doubt := _unlike_a_model(case, inputs, expected)):
        return _declined(case, Lacking(doubt))
    try:
        result = _tried(case, backend, engine, inputs, expected)
    except CannotTell as unknown:
        if not backend.target.route_traits.is_shipped:
            raise  # Its author can choose other layers, or go to a GPU.
        return _declined(case, Lacking(str(unknown)))
    if result.status in ("fail", "error") and (witness := backend.witness(case.engine)):
        result.at_fault, evidence = _blame(result, case, backend, engine, witness, inputs, expected)
        result.reason += f". {evidence}"
    return result


def _unlike_a_model(case: Case, inputs: Tensors, expected: Tensors | Exception) -> str:
    """A shipped route can be blamed only where Paddle itself gives the reference's answer."""
    if isinstance(expected, Exception):
        return "Paddle cannot run this program, so no model brings it to a converter"
    return "" if case.engine.steps else quirk_of(case.engine, inputs, is_legacy=False)


def _blame(
    result: Result,
    case: Case,
    backend: Backend,
    engine: Callable[[], Engine],
    witness: Engine,
    inputs: Tensors,
    expected: Tensors | Exception,
) -> tuple[AtFault, str]:
    """ONNX Runtime has faults and approximations of its own, so being wrong in another way shows nothing."""
    theirs = _tried(case, backend, lambda: witness, inputs, expected)
    if theirs.status == "unsupported":
        return "", theirs.reason
    if theirs.status == "pass":
        if case.engine.shape_mode == "dynamic" and not _builds(engine):
            return (
                "",
                "ONNX Runtime is right at this size, but a build is for the whole profile",
            )
        return "TensorRT", "ONNX Runtime is right on the same file, so the fault is TensorRT's"
    if theirs.status == result.status == "fail" and theirs.reason != result.reason:
        outputs = witness.run(inputs)
        if _tried(replace(case, outputs=outputs), backend, engine, inputs, outputs).status == "fail":
            return "", "ONNX Runtime is wrong on the same file too, in another way"
    return "the exporter", "ONNX Runtime fails on the same file, so the fault is the exporter's"


def _builds(engine: Callable[[], Engine]) -> bool:
    try:
        engine()
    except Refused:
        return False
    return True


def _tried(
    case: Case, backend: Backend, engine: Callable[[], Engine], inputs: Tensors, expected: Tensors | Exception
) -> Result:
    is_invalid = isinstance(expected, InvalidInput)
    try:
        built = engine()
        got = built.run(inputs)
    except Unsupported as declined:
        result = _declined(case, declined)
    except (InvalidInput, Refused) as rejection:
        result = _rejected(case, rejection, is_invalid)
    except OutOfBounds as fault:
        result = result_of(case, "fail", str(fault))
    else:
        if isinstance(expected, Exception):
            kind = "an invalid input was accepted" if is_invalid else "it ran, but must be declined"
            result = result_of(case, "fail", f"{kind}: {expected}")
        else:
            result = _on_any_version(
                case, backend, Outcome(got, expected, inputs, case.engine.full_attrs), built
            )
    result.invalid, result.optimization_level = is_invalid, backend.optimization_level(case.engine)
    return result


def _declined(case: Case, why: Unsupported) -> Result:
    result = result_of(case, "unsupported", str(why) or "declined, with no reason given")
    result.lacking = isinstance(why, Lacking)
    return result


def _output_dtypes(case: Case, expected: Tensors | Exception) -> list[str]:
    """An engine may give indices as int32."""
    op, outputs = case.engine.reference, {} if isinstance(expected, Exception) else expected
    indices = op.index_outputs if op else ()
    return [x.dtype.name for name, x in outputs.items() if name not in indices or x.dtype != np.int64]


def errored(case: Case, error: BaseException) -> Result:
    return result_of(case, "error", described(error), "".join(traceback.format_exception(error)))


def described(error: BaseException) -> str:
    """traceback copes with an exception that cannot be printed."""
    return clipped(
        f"{type(error).__name__}: {traceback.TracebackException.from_exception(error)}", MAX_REASON
    )


def expected_of(case: Case, inputs: Tensors) -> Tensors | InvalidInput | Unsupported:
    if case.outputs is not None:
        return case.outputs
    op = case.engine.reference
    try:
        outputs = (
            op(inputs, case.engine.attrs)
            if op
            else Unsupported(f"there is no reference for {case.engine.op}")
        )
    except InvalidInput as invalid:
        return invalid
    except Unsupported as declined:
        outputs = declined
    if case.invalid:
        return InvalidInput(
            str(outputs) if isinstance(outputs, Undefined) else "the case says that it is an error"
        )
    return outputs


def allowed_roundings(case: Case, backend: Backend, inputs: Tensors, want: Tensors) -> Iterable[Rounding]:
    """The further answers that are right, where the engine may use fp16 inside."""
    op = case.engine.reference
    if case.engine.steps or not (op and case.engine.fp16_inside and backend.target.traits.tests_converters):
        return ()
    if case.outputs is not None:
        return Rounding(None, in_fp16(want)), Rounding((), want)
    forms = [inputs]
    if case.engine.source:  # The file's constants become weights, whatever op reads them.
        weights = (name for name, each in case.engine.inputs.items() if each.weights)
        forms.append({**inputs, **{name: as_fp16_weights(inputs[name]) for name in weights}})
    return (rounding for each in forms for rounding in roundings_of(op, each, case.engine.attrs, want))


def _rejected(case: Case, rejection: InvalidInput | Refused, is_invalid: bool) -> Result:
    by = rejection.by if isinstance(rejection, Refused) else "InvalidInput"
    if is_invalid:
        return msgspec.structs.replace(result_of(case, "pass", str(rejection)), rejected_by=by)
    if by in ("InvalidInput", "assertion"):
        return result_of(case, "fail", f"a valid input was rejected: {rejection}")
    return result_of(case, "error", str(rejection))


def _on_any_version(case: Case, backend: Backend, outcome: Outcome, engine: Engine) -> Result:
    result = _compared(case, backend, outcome, engine)
    for difference, got in engine.elsewhere(outcome.inputs) if result.status == "pass" else ():
        if all(got[slot].tobytes() == array.tobytes() for slot, array in outcome.got.items()):
            continue
        if (other := _compared(case, backend, replace(outcome, got=got), engine)).status == "pass":
            continue
        # A shipped route is held to TensorRT 8.6, so another version's kernels are only noted.
        if difference.was_seen and not backend.target.route_traits.is_shipped:
            other.reason = f"right on TensorRT 8.6, but wrong where {difference.what}: {other.reason}"
            return other
        result.wrong_if = result.wrong_if or difference.what
    return result


def _compared(case: Case, backend: Backend, outcome: Outcome, engine: Engine) -> Result:
    op = case.engine.reference
    got = {slot: array for slot, array in outcome.got.items() if slot not in engine.not_judged}
    if op and (backend.narrows_int64 or not backend.has_int64):
        got |= {
            slot: got[slot].astype(np.int64)
            for slot, want in outcome.want.items()
            if (slot in op.index_outputs or backend.narrows_int64)
            and slot in got
            and (got[slot].dtype.name, want.dtype.name) == ("int32", "int64")
        }
    judged = {slot: want for slot, want in outcome.want.items() if slot not in engine.not_judged}
    if reason := misfit(got, judged, op.open_ended if op else ()):
        return result_of(case, "fail", reason)
    outcome = replace(outcome, got={slot: got[slot] for slot in judged})
    comparison = Comparison()
    if judged:
        rule = backend.rule(op) if op else exact
        comparison = _by_rule(rule, outcome, allowed_roundings(case, backend, outcome.inputs, outcome.want))
    result = result_of(case, "fail" if comparison.reason else "pass", comparison.reason)
    result.accuracy, result.mismatches = comparison.accuracy, comparison.mismatches
    if case.engine.steps:
        result.output_errors = comparison.by_output
    result.not_judged = list(engine.not_judged)
    if engine.not_judged and not comparison.reason:
        result.status = "unsupported"
        result.reason = f"{', '.join(engine.not_judged)} not judged: {engine.why_not_judged}"
    return result


def _by_rule(rule: Rule, outcome: Outcome, roundings: Iterable[Rounding]) -> Comparison:
    """A user's rule may forget an output, which would then pass with any values."""
    checks = decisive_checks(rule, outcome, roundings)
    comparison = compare(checks)
    if not comparison.reason and (unchecked := outcome.got.keys() - {check.output for check in checks}):
        comparison.reason = f"the op's rule does not check {min(unchecked)}"
    return comparison
