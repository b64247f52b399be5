"""From a model's graph to its cases. It runs in a process that is free to die."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from conformance.cases.case import MIXED, Case
from conformance.models import real, sizes, weights, whole
from conformance.models.activations import Activations
from conformance.models.graph import Graph, position_in
from conformance.models.instances import EASY, Engine, outline, stem_of
from conformance.models.sources import Sources
from conformance.models.trace import MAX_SIZES, Instance, Trace, followed
from conformance.runs.options import Target
from reference.catalogue import catalogue
from reference.dtypes import INTEGERS, Tensors
from reference.slots import slot_of


def cases_of(path: Path, graph: Graph, target: Target, precisions: Sequence[str], folder: Path) -> list[Case]:
    types = {name: graph.types[tensor] for name, tensor in graph.feeds.items() if tensor in graph.types}
    inputs = weights.read_inputs(target.input or [], types)
    profile = sizes.profile_of(
        types, target.shape or [], path.parent, {name: each.shape for name, each in inputs.items()}
    )
    why_drawn = weights.why_drawn(path, graph)
    print(f"# the weights in {weights.file_of(path)}", flush=True)
    loaded = {} if why_drawn else weights.read(weights.file_of(path), graph)
    small = {
        name: each for name, each in loaded.items() if each.dtype.name in INTEGERS and each.size <= MAX_SIZES
    }
    trace = followed(graph, profile, small)
    is_real = bool(inputs or loaded)
    runs = {}
    if is_real or target.whole:
        given = loaded | {graph.feeds[name]: each for name, each in inputs.items()}
        runs = _runs(
            trace,
            {trace.sources[name].name: each for name, each in given.items()},
            bool(inputs),
            target,
            folder,
        )
    route, real_values = target.route_traits, next(iter(runs.values())) if is_real else None
    sources = Sources(path.resolve(), trace, route.folds_constants) if route.is_shipped else None
    cases: dict[str, Case] = {}
    for precision in precisions:
        # The file's tensors keep their dtypes, and FP16 is a flag of the builder.
        precision = MIXED if sources and precision == "fp16" else precision
        found = list(_op_by_op(trace, precision, target.seed, real_values, sources))
        if target.whole:
            found += _whole(graph, trace, runs, precision != "fp32", sources)
        cases = {case.id: case for case in found} | cases
    notes = [
        why_drawn,
        str(trace.profile) if any(len(set(each)) > 1 for each in profile.ranges.values()) else "",
    ]
    if runs and (drawn := [name for name in types if name not in inputs]):
        notes.append(
            f"the data of {', '.join(drawn)} is drawn. Give real data with --input {drawn[0]}=FILE.npy"
        )
    return [replace(case, notes=(*filter(None, notes), *case.notes)) for case in cases.values()]


def _runs(
    trace: Trace, given: Tensors, has_inputs: bool, target: Target, folder: Path
) -> dict[str, Activations]:
    """At the real input, or else at the largest easy size up to opt. The whole model also runs at others."""

    def peak(point: str) -> int:
        place = trace.points.index(point)
        return max(
            (math.prod(each.shapes[place]) for one in trace.instances for each in one.outputs.values()),
            default=0,
        )

    easy = [each for each in (sizes.OPT, sizes.MID) if each in trace.points and peak(each) <= EASY]
    first = sizes.REAL if has_inputs else (*easy, sizes.MIN)[0]
    points = [first, *([sizes.MIN, *[sizes.MAX] * (peak(sizes.MAX) <= EASY)] if target.whole else [])]
    runs: dict[str, Activations] = {}
    seen = []
    for point in points:
        if (shapes := [each.shapes[trace.points.index(point)] for each in trace.sources.values()]) in seen:
            continue
        seen.append(shapes)
        (folder / point).mkdir()
        if runs:
            earlier = next(iter(runs.values()))
            given = {
                each.name: earlier[each]
                for each in trace.sources.values()
                if each.is_constant and each.name in earlier
            }
        runs[point] = Activations(trace, point, given, folder / point, target.seed)
    return runs


def _op_by_op(
    trace: Trace, precision: str, seed: int, activations: Activations | None, sources: Sources | None
) -> Iterator[Case]:
    def tied(cases: Iterable[Case], instance: Instance) -> Iterable[Case]:
        return sources.tied(cases, instance) if sources else cases

    alike: dict[tuple[str, str], list[Instance]] = {}
    for instance in filter(_is_checked, trace.instances):
        form = sources.form_of(instance) if sources else ""
        alike.setdefault((stem_of(instance, outline(instance)), form), []).append(instance)
    firsts: dict[str, Instance] = {}
    for (stem, _), instances in alike.items():
        print((first := instances[0]).node.label, flush=True)
        engine = Engine(first, trace.points, precision, seed)
        labels = tuple(dict.fromkeys(label for each in instances for label in each.labels))
        # A further form of the same op is told apart by its position.
        dot = "." if firsts.setdefault(stem, first) is first else f".{position_in(first.node.label)}."
        cases = (
            replace(each, id=dot.join(each.id.rsplit(".", 1)), model_ops=labels) for each in engine.cases()
        )
        yield from tied(cases, first)
        for instance in instances:
            if (
                activations
                and not instance.declined
                and not all(each.data for each in instance.inputs.values())
            ):
                case = replace(real.case_of(instance, engine, activations), model_ops=instance.labels)
                yield from tied([case], instance)


def _is_checked(instance: Instance) -> bool:
    """What follows from constants is folded before a converter sees it. The ops that make them are not."""
    if not instance.is_constant:
        return True
    # Paddle 3 hands an op a double or an empty list as a constant. One that reads it as a tensor shows that.
    is_no_tensor = any(
        each.type.dtype == "float64" or 0 in each.shapes[0] for each in instance.outputs.values()
    )
    return not (
        is_no_tensor
        or any(
            each.is_constant and slot_of(name) not in catalogue()[instance.node.op].shape_inputs
            for name, each in instance.inputs.items()
        )
    )


def _whole(
    graph: Graph, trace: Trace, runs: dict[str, Activations], is_mixed: bool, sources: Sources | None
) -> Iterator[Case]:
    returned = [trace.values[name] for name in graph.fetches]
    names = {each.name: f"output_{place}" for place, each in enumerate(returned)}
    fed = (tensor for tensor in graph.feeds.values() if tensor in trace.sources)
    names |= {trace.sources[tensor].name: f"input_{place}" for place, tensor in enumerate(fed)}
    return whole.cases_of(trace, names, returned, runs, is_mixed, sources)
