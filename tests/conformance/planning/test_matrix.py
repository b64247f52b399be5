"""The built-in matrix covers what it says, and the references and converters hold on all of it."""

import collections
import functools
import hashlib
import itertools
import re

import numpy as np
import pytest

from conformance.cases.data import Recipe, kinds, order_of
from conformance.ops import records
from conformance.planning.matrix import built_in_cases, vocabulary_of
from conformance.siblings import ROOT
from reference.catalogue import catalogue
from reference.dtypes import DTYPES
from reference.errors import InvalidInput, Unsupported
from tests.lines import line, tensor

matrix = functools.cache(built_in_cases)


def test_ids_are_unique_and_each_picks_one_case_with_k():
    ids = sorted(case.id.lower() for case in matrix())
    assert all(re.fullmatch(r"[a-z0-9_.-]+", each) for each in ids)
    assert not [a for a, b in itertools.pairwise(ids) if b.startswith(a)]


def test_an_ops_vocabulary_has_every_word_of_its_ids():
    """-k would pass over the op's cases that have the word."""
    words = collections.defaultdict(set)
    for case in matrix():
        words[case.engine.op].update(re.split("[-_.]", case.id))
    for op, record in records().items():
        unknown = words[op] - set(re.split("[-_. ]", vocabulary_of(record)))
        assert not [word for word in unknown if word.strip("0123456789")], op


def test_the_references_reject_exactly_the_invalid_cases():
    def is_rejected(case):
        try:
            catalogue()[case.engine.op](case.inputs(0), case.engine.attrs)
        except (InvalidInput, Unsupported) as error:
            return isinstance(error, InvalidInput)
        return False

    one_of_each_shape = {
        (case.engine, case.shape): case for case in matrix() if case.engine.optimization_level == 0
    }.values()
    assert not [case.id for case in one_of_each_shape if is_rejected(case) != case.invalid]


def test_the_ids_in_the_manual_exist():
    pages = {ROOT / "README.md", *(ROOT / "docs").glob("*.md")} - {ROOT / "docs" / "paddle-findings.md"}
    text = "".join(each.read_text() for each in pages)  # That page says which commit has its ids.
    named = set(re.findall(r"\b\w+-\w+-(?:fp\d+|mixed)-(?:static|dynamic|implicit)-[\w.]+-\w+", text))
    assert {
        "pad3d-reflect_ndhwc-fp16-dynamic-unpadded.max-nan",
        "dropout-upscale_p30-fp16-static-model-bits",
    } <= named
    assert named <= {case.id for case in matrix()}


def test_data_is_the_same_everywhere():
    digest = hashlib.sha256()
    for dtype in ("float32", "float16", "bfloat16", "int32", "int64", "bool"):
        for kind in kinds(dtype):
            array = Recipe(dtype).drawn(kind, (7, 11), "key", {})
            assert (array.dtype, array.shape) == (DTYPES[dtype], (7, 11))
            digest.update(array.tobytes())
    assert digest.hexdigest()[:16] == "0f55d567d6ae2ca8"


@pytest.mark.parametrize("size", [2001, 4096, 50_000])
def test_long_data_is_shuffled_as_by_argsort_also_where_keys_nearly_tie(size):
    keys = np.random.PCG64(size).random_raw(size)
    near_tie = np.array([keys[0] | 1, *keys[1:-1], keys[0] >> 1 << 1], np.uint64)
    for each in (keys, near_tie):
        assert order_of(each).tolist() == np.argsort(each).tolist()


def test_data_follows_the_seed():
    case = next(case for case in matrix() if case.timed)
    assert case.inputs(0)["X"].tobytes() == case.inputs(0)["X"].tobytes() != case.inputs(1)["X"].tobytes()


def test_paddle_agrees_with_the_references_on_a_seventh_of_the_matrix(command):
    """`tox -e paddle` runs all of it."""
    pytest.importorskip("paddle")
    done = command("--backend=paddle", "--shard=2/7")
    assert done.status == 0, done.output
    judged = collections.Counter(
        (each["op"], each["status"]) for each in done.results if not each.get("lacking")
    )
    for op in catalogue():
        assert judged[op, "pass"] > max(2, judged[op, "unsupported"]), op


def test_paddle_is_called_safely_with_a_negative_axis_to_drop(command):
    pytest.importorskip("paddle")
    inputs = {"Input": tensor([[1.0, 2.0], [3.0, 4.0]])}
    lines = "".join(
        line(
            "slice",
            {"axes": [axis], "starts": [1], "ends": [2], "decrease_axis": [axis]},
            None,
            inputs=inputs,
        )
        for axis in (-1, -5)
    )
    done = command(
        "--backend=paddle", "--jobs=1", "--case-timeout=30", "--cases", command.write("c.jsonl", lines)
    )
    assert done.statuses == ["pass", "unsupported"], done.output  # The second would index out of bounds.


def test_weights_follow_the_seed():
    case = next(case for case in matrix() if case.engine.op == "conv2d")
    first, again, other = (case.inputs(seed)["Filter"].tobytes() for seed in (0, 0, 1))
    assert first == again != other
