"""A script's verdict is the harness's, for every op, on outputs near the right ones."""

import numpy as np
import pytest

from conformance.judging.verdict import expected_of, judge
from conformance.planning.matrix import built_in_cases
from conformance.repro.rules import judging_of
from conformance.repro.script import templates
from reference.catalogue import catalogue
from reference.dtypes import bits
from tests.conformance.judging.test_verdicts import Canned


def nearby(outputs, random):
    """One element of one output is zeroed or moved by some ULPs."""
    outputs = {name: np.array(each, order="C") for name, each in outputs.items()}
    flat = bits(outputs[random.choice(list(outputs))].reshape(-1))
    if flat.size:
        place, step = random.integers(flat.size), random.choice([0, 1, 2, 9, 200])
        flat[place] = flat[place] ^ (1 if flat.itemsize == 1 else int(step)) if step else 0
    return outputs


@pytest.mark.parametrize("op", sorted(catalogue()))
def test_a_script_agrees_with_the_harness(op):
    random, backend, statuses = np.random.default_rng(0), Canned({}), set()
    cases = [case for case in built_in_cases([op]) if case.engine.op == op and not case.invalid]
    small = [case for case in cases if all(np.prod(each) < 300 for each in case.input_shapes.values())]
    for case in random.choice(small, 8):
        inputs = case.inputs(0)
        if isinstance(right := expected_of(case, inputs), Exception):
            continue
        values = judging_of(backend, case, [])
        source = templates().get_template("verdict.jinja").render(values, spec=case.engine)
        start = "from __future__ import annotations\nimport sys, numpy as np\nfrom numpy import inf, nan\n"
        code = compile(f"{start}from ml_dtypes import finfo\n{source}", case.id, "exec")
        given = {"INPUTS": inputs, "EXPECTED": right}
        for _ in range(6):
            backend.outputs = nearby(right, random)
            with pytest.raises(SystemExit) as stop:
                exec(code, given | {"run": lambda: backend.outputs})
            statuses.add(status := judge(case, backend, lambda: backend).status)
            assert stop.value.code == (status != "pass"), case.id
    assert "fail" in statuses
