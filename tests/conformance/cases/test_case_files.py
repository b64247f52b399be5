import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from conformance.cases import casefile
from conformance.cli import app
from conformance.planning.matrix import built_in_cases
from reports.errors import UsageError
from tests.lines import line, tensor

GOOD = line("squeeze2", {"axes": [0]}, tensor([[1, "nan"]]), outputs={"Out": tensor([1, "nan"])})


def test_a_bom_crlf_and_blank_lines_change_nothing(command):
    lines = [GOOD, GOOD, line("top_k", {"k": 9}, tensor([1]), error=True, name="é <b> k=9")]
    clean = command("--cases", command.write("c.jsonl", "".join(lines))).results
    saved = "\ufeff\r\n" + " \r\n".join(each.replace("\n", "\r\n") for each in lines).rstrip()
    (command.folder / "c.jsonl").write_bytes(saved.encode())
    assert command("--cases", "c.jsonl").results == clean
    assert [each["status"] for each in clean] == ["pass"] * 3
    assert len({each["id"] for each in clean}) == 3


@pytest.mark.parametrize("backend", ["reference", "sim"])
def test_given_outputs_and_errors_can_fail(command, backend):
    x = tensor([[5, 7, 7, 1]])

    def top_2(values, indices, dtype="int64"):
        return line(
            "top_k_v2", {"k": 2}, x, outputs={"Out": tensor([values]), "Indices": tensor([indices], dtype)}
        )

    cases = {
        top_2([7, 7], [1, 2]): "pass",
        top_2([7, 7], [2, 1]): "pass",
        top_2([7, 5], [1, 0]): "fail",
        top_2([7, 7], [1, 1]): "fail",
        top_2([7, 7], [1, 3]): "fail",
        top_2([7, 7], [1, 2], "int32"): "fail",
        top_2([7], [1]): "fail",
        line("top_k_v2", {"k": 2}, x, error=True): "fail",
        line("top_k_v2", {"k": 5}, x, error=True): "pass",
        line("squeeze2", {}, tensor([[0.0]]), outputs={"Out": tensor(-0.0)}): "fail",
        line("squeeze2", {}, x): "pass" if backend == "sim" else "unsupported",
        line("conv9d", {}, x): "unsupported",
    }
    done = command("--backend", backend, "--cases", command.write("c.jsonl", "".join(cases)))
    assert (done.status, done.statuses) == (1, list(cases.values()))


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (GOOD[:40], "truncated"),
        (GOOD.replace('"nan"', "NaN"), 'Write "nan"'),
        ("[]", "Expected `object`"),
        (GOOD.replace("outputs", "output"), "unknown field `output`"),
        (GOOD.replace("axes", "axis"), "unknown attribute 'axis'"),
        (GOOD.replace("[0]", '"0"'), "attribute axes"),
        (GOOD.replace('"X"', '"x"'), "unknown input 'x'"),
        (GOOD.replace('"Out"', '"Y"'), "unknown output 'Y'"),
        (GOOD.replace("float32", "float"), "unknown dtype 'float'"),
        (GOOD.replace("[1, 2]", "[2000000000, 2000000000]"), "values, not 2"),
        (GOOD.replace("[1, 2]", "[0, 2147483648]"), "<= 2147483647"),
        (GOOD.replace("[1, 2]", str([1] * 32 + [2])), "X has rank 33, and a tensor may have at most 32"),
        (line("split", {"num": 65_537}, tensor([1])), "65,537 outputs, and a case may have at most 65,536"),
        (
            line("relu", {}, tensor([1]), shape_mode="dynamic", profile={"X": [[1], [1], [2**31]]}),
            "the profile of X has a size outside [0, 2^31)",
        ),
        (line("squeeze2", {}, tensor([1.5], "int32")), "1.5 is not a value of int32"),
        (line("squeeze2", {}, tensor([2**31], "int32")), "is not a value of int32"),
        (line("squeeze2", {}, tensor([1e6], "float16")), "too large for float16"),
        (line("squeeze2", {}, tensor(["one"])), "'one' is not a value"),
        (line("top_k", {}, tensor([1]), outputs={"Out": tensor([1])}), "Indices is missing"),
        (json.dumps({**json.loads(GOOD), "error": True}), "not both"),
        (json.dumps({**json.loads(GOOD), "shape_mode": "auto"}), "shape_mode"),
        ('{"name": "\udcff"}', "encode"),
    ],
)
def test_a_bad_line_gets_its_number_and_cause(tmp_path, bad, cause):
    path = tmp_path / "c.jsonl"
    path.write_text(GOOD + "\n" + bad, errors="surrogateescape")
    done = CliRunner().invoke(app, ["run", "--cases", str(path), "--out", str(tmp_path)])
    assert (done.exit_code, "c.jsonl, line 3: " in done.output, cause in done.output) == (2, True, True), (
        done.output
    )


@pytest.fixture(scope="module")
def small_cases():
    return [case for case in built_in_cases() if not case.shape.startswith(("model", "long"))]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.data())
def test_any_case_survives_being_saved(tmp_path_factory, small_cases, data):
    index = data.draw(st.integers(0, len(small_cases) - 1))
    case, path = small_cases[index], tmp_path_factory.getbasetemp() / "saved.jsonl"
    path.write_text(casefile.line_of(case, 0))
    (read,) = casefile.read(path)
    assert (read.engine.dtype_label, read.engine.shape_mode) == (
        case.engine.dtype_label,
        case.engine.shape_mode,
    )
    np.testing.assert_equal(read.engine.attrs, case.engine.attrs)
    for slot, array in case.inputs(0).items():
        assert read.given[slot].dtype == array.dtype
        with np.errstate(invalid="ignore"):
            assert repr(read.given[slot].tolist()) == repr(array.tolist())


def test_empty_weights_and_windows_outside_the_image_convert(command):
    empty, weight = {"dtype": "float32", "shape": [1, 0], "data": []}, tensor([])
    statistics = dict.fromkeys(("Scale", "Bias", "Mean", "Variance"), weight)
    outside = {"ksize": [1, 1], "strides": [3, 3], "ceil_mode": True}
    lowest, image = -3.4028234663852886e38, tensor([[[[1, 2, 3, 4, 5]]]])
    lines = [
        line("layer_norm", {}, None, inputs={"X": empty, "Scale": weight, "Bias": weight}),
        line("batch_norm", {"is_test": True}, None, inputs={"X": empty, **statistics}),
        line("lookup_table_v2", {}, None, inputs={"W": empty, "Ids": tensor([0], "int32")}),
        *(
            line(
                "pool2d",
                {**outside, "pooling_type": kind},
                image,
                outputs={"Out": tensor([[[[1, 4, last]]]])},
            )
            for kind, last in (("max", lowest), ("avg", 0))
        ),
    ]
    done = command("--cases", command.write("c.jsonl", "".join(lines)))
    assert done.statuses == ["pass"] * len(lines), done.output


def drawn(shape, kind="distinct", dtype="float32"):
    return {"dtype": dtype, "shape": shape, "data": kind}


def test_data_can_be_drawn(command):
    lines = [
        line("relu", {}, drawn([1000, 1000], "nan")),
        line("gather", {}, None, inputs={"X": drawn([5, 3]), "Index": drawn([900], dtype="int32")}),
        line("conv2d", {}, None, inputs={"Input": drawn([1, 8, 9, 9]), "Filter": drawn([4, 8, 3, 3])}),
    ]
    done = command("--cases", command.write("c.jsonl", "".join(lines)), "--jobs=1")
    assert done.statuses == ["pass"] * 3, done.output
    for case in map(casefile.parse, lines):
        first, again, other = ([x.tobytes() for x in case.inputs(seed).values()] for seed in (0, 0, 1))
        assert first == again
        assert all(a != b for a, b in zip(first, other, strict=True))
    assert np.isnan(casefile.parse(lines[0]).inputs(0)["X"]).any()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (line("relu", {}, drawn([3], "normal")), "has no data 'normal': choose from distinct"),
        (line("relu", {}, drawn([2**20, 2**20])), "may span at most"),
        (line("relu", {}, drawn([1]), outputs={"Out": tensor([1.0])}), "must list all of its data"),
        (
            line("reshape2", {}, None, inputs={"X": drawn([4]), "Shape": drawn([2], dtype="int32")}),
            "feeds a shape",
        ),
    ],
)
def test_what_cannot_be_drawn_is_refused(tmp_path, text, cause):
    (path := tmp_path / "c.jsonl").write_text(text)
    with pytest.raises(UsageError, match=cause):
        casefile.read(path)


def test_each_drawn_index_of_a_list_is_within_its_own_axis():
    inputs = {"x": drawn([3, 50]), "indices": [drawn([200], dtype="int32")] * 2, "value": drawn([1])}
    arrays = casefile.parse(line("index_put", {}, None, inputs=inputs)).inputs(0)
    for name, size in (("indices.0", 3), ("indices.1", 50)):
        assert -size <= arrays[name].min() < arrays[name].max() < size
