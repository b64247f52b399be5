"""Wrong converters that follow from the records, against the matrix on the simulator.

python -m tests.conformance.planning.mutants [OP...]     # all of them; the tests take a sample
"""

import contextlib
import functools
import io
import random
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

import numpy as np

from conformance import built_in_converter
from conformance.backends.base import create
from conformance.judging.verdict import judge
from conformance.ops import records
from conformance.planning import plans
from conformance.planning.mutations import Judge, mistake
from conformance.planning.needs import every_combination, every_value, to_catch
from conformance.planning.record import Row
from conformance.planning.validity import checked
from conformance.runs.options import Target
from reference.errors import InvalidInput, Unsupported
from reference.sizes import TooLarge

MAX_LAYERS = 3000
"""Adaptive pooling that takes a long side for its count of bins needs several layers for each."""
MAX_ELEMENTS = 1 << 24
"""A result of more is plainly not that of a planned row."""
sim = functools.cache(lambda: create(Target("sim")))


def random_rows(record, values, count):
    """Valid rows with these values, drawn without the planner."""
    draw = random.Random(repr(values))
    for _ in range(count):
        labels = {name: draw.choice(list(factor)) for name, factor in record.all_factors.items()}
        usual = {name: label for name, label in record.usual.labels.items() if draw.random() < 0.5}
        if planned := checked(Row(record, labels | usual | dict(values))):
            yield planned


def shows(planned, mutation):
    wrong = mistake(planned.row, setup := planned.setup, mutation)
    return wrong is not None and Judge(planned.row, setup).catches(wrong)


class Budgeted:
    """A network that declines to grow beyond MAX_LAYERS."""

    def __init__(self, network):
        self._network = network

    def __getattr__(self, name):
        if self._network.num_layers > MAX_LAYERS:
            raise Unsupported("too slow to build")
        return getattr(self._network, name)


def convert_wrongly(op, wrong, ctx, inputs, attrs):
    with mock.patch.object(ctx, "network", Budgeted(ctx.network)):
        return built_in_converter(op)(ctx, wrong.kept(inputs), dict(wrong.attrs))


@np.errstate(all="ignore")
def is_vast(op, inputs, attrs):
    limit = mock.patch("reference.sizes.MAX_ELEMENTS", MAX_ELEMENTS)
    with limit, contextlib.suppress(InvalidInput, Unsupported):
        try:
            op(inputs, attrs)
        except TooLarge:
            return True
    return False


def is_caught(planned, mutation):
    """By the verdict on a real network. What the simulator lacks, or is slow on, is left to the reference."""
    setup, backend = planned.setup, sim()
    if not (wrong := mistake(planned.row, setup, mutation)):
        return False
    op, inputs = planned.row.record.reference, setup.case("opt", setup.kinds[0]).inputs(0)
    if is_vast(op, wrong.kept(inputs), wrong.attrs) and not is_vast(op, inputs, setup.spec.attrs):
        return True
    backend.route.converters[op.name] = functools.partial(convert_wrongly, op.name, wrong)
    engine = functools.cache(lambda: backend.build(setup.spec))
    for case in setup.cases():
        try:
            status = judge(case, backend, engine).status
        except Exception:  # A run calls that an error, which fails it too.
            return True
        if status != "pass":
            return status != "unsupported" or shows(planned, mutation)
    return False


def outcome(op, sample=None):
    """How many mutants were caught, and those that were not though they change some result."""
    record = records()[op]
    plan = plans.read(record)
    needs = [
        need for values in every_combination(record, every_value(record)) for need in to_catch(record, values)
    ]
    random.Random(op).shuffle(needs)
    catches = functools.cache(lambda place, mutation: is_caught(plan[place], mutation))
    caught, survivors = 0, []
    for values, mutation in needs:
        if caught == sample:
            break
        places = (place for place, each in enumerate(plan) if dict(values).items() <= each.row.labels.items())
        if any(catches(place, mutation) for place in places):
            caught += 1
            continue
        # The network has to show it too: in fp16, two large fills are one infinity.
        showing = (each for each in random_rows(record, values, 8) if shows(each, mutation))
        if witness := next((each for each in showing if is_caught(each, mutation)), None):
            survivors.append((values, mutation, witness.row.unusual))
    return caught, survivors


def prepare():
    resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))  # A wrong axis can broadcast two long ones.
    sys.stdout = io.StringIO()  # TensorRT logs each mutant that it refuses.


if __name__ == "__main__":
    ops, missed = sys.argv[1:] or list(records()), 0
    with ProcessPoolExecutor(initializer=prepare) as pool:
        for op, (caught, survivors) in zip(ops, pool.map(outcome, ops), strict=True):
            print(f"{op}: {caught} caught, {len(survivors)} not", *survivors, sep="\n  ", flush=True)
            missed += len(survivors)
    sys.exit(bool(missed))
