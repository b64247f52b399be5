"""The rule of multiclass_nms3 accepts what some order among equal scores gives, and nothing else."""

import itertools

import numpy as np
import pytest

from reference.accuracy import Outcome
from reference.catalogue import catalogue
from reference.judging import first_fault

NMS = catalogue()["multiclass_nms3"]
CLASSES, BOXES = 2, 3


def fault(got, inputs, attrs):
    return first_fault(NMS.rule(Outcome(got, NMS(inputs, attrs), inputs, NMS.with_defaults(attrs))))


def outputs(rows, inputs):
    """From (label, box) pairs of the one image."""
    out = [[label, inputs["Scores"][0, label, box], *inputs["BBoxes"][0, box]] for label, box in rows]
    return {
        "Out": np.array(out, np.float32).reshape(-1, 6),
        "Index": np.array([box for _, box in rows], np.int32).reshape(-1, 1),
        "NmsRoisNum": np.array([len(rows)], np.int32),
    }


def right_choices(inputs, attrs):
    """The reference's, once each way of parting the ties has made its answer the only one."""
    found, is_tied = set(), inputs["Scores"] > 0.2
    for nudges in itertools.permutations(range(CLASSES * BOXES)):
        parted = inputs["Scores"] + is_tied * np.float32(nudges).reshape(is_tied.shape) / 1024
        got = NMS({**inputs, "Scores": parted}, attrs)
        found.add(frozenset(zip(got["Out"][:, 0].astype(int), got["Index"][:, 0], strict=True)))
    return found


def in_a_row(*starts):
    return np.float32([[[start, 0, start + 10, 10] for start in starts]])


@pytest.mark.parametrize(
    ("scores", "changes"),
    [
        ([[0.5, 0.5, 0.5], [0.5, 0.5, 0.1]], {}),
        ([[0.5, 0.5, 0.5], [0.7, 0.5, 0.5]], {"nms_top_k": 2}),
        ([[0.5, 0.5, 0.5], [0.5, 0.7, 0.3]], {"keep_top_k": 2}),
        ([[0.7, 0.5, 0.5], [0.5, 0.5, 0.5]], {"keep_top_k": 3, "nms_top_k": 2}),
        ([[0.5, 0.5, 0.5], [0.3, 0.5, 0.7]], {"nms_top_k": 1}),
        ([[0.5, 0.5, 0.5], [0.5, 0.7, 0.5]], {"nms_threshold": 0.9, "nms_eta": 0.8}),
    ],
)
def test_just_the_choices_of_some_order_of_ties_are_accepted(scores, changes):
    inputs = {"BBoxes": in_a_row(0, 2, 5), "Scores": np.float32([scores])}
    attrs = {"score_threshold": 0.2, "nms_threshold": 0.5, "background_label": -1, **changes}
    pairs = sorted(np.ndindex(CLASSES, BOXES), key=lambda pair: (pair[0], -scores[pair[0]][pair[1]]))
    choices = (rows for size in range(len(pairs) + 1) for rows in itertools.combinations(pairs, size))
    accepted = {frozenset(rows) for rows in choices if not fault(outputs(rows, inputs), inputs, attrs)}
    assert accepted == right_choices(inputs, attrs)
    assert len(accepted) > 1


APART = {"BBoxes": in_a_row(0, 20), "Scores": np.float32([[[0.5, 0.5], [0.9, 0.3]]])}
EVERY_CLASS = {"background_label": -1}


def test_rows_come_by_label_and_score_or_by_score_alone():
    orders = itertools.permutations(np.ndindex(2, 2))
    accepted = {rows for rows in orders if not fault(outputs(rows, APART), APART, EVERY_CLASS)}
    ties = list(itertools.permutations([(0, 0), (0, 1)]))
    assert accepted == {(*each, (1, 0), (1, 1)) for each in ties} | {((1, 0), *each, (1, 1)) for each in ties}


@pytest.mark.parametrize("name", NMS.outputs)
def test_no_element_or_row_of_an_output_can_change(name):
    right = NMS(APART, EVERY_CLASS)
    wrongs = [right[name][:-1], np.concatenate([right[name], right[name][-1:]])] * (name in NMS.open_ended)
    for place in np.ndindex(right[name].shape):
        wrongs.append(right[name].copy())
        wrongs[-1][place] += 1
    assert all(fault({**right, name: each}, APART, EVERY_CLASS) for each in wrongs)


def test_a_wrong_expectation_is_reported():
    right, wrong = NMS(APART, EVERY_CLASS), outputs([(0, 0)], APART)
    assert "expected label" in first_fault(
        NMS.rule(Outcome(right, wrong, APART, NMS.with_defaults(EVERY_CLASS)))
    )
