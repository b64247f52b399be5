"""The simulator against recordings from a GPU, and on what no recording can show."""

import textwrap
from pathlib import Path

import msgspec
import numpy as np
import pytest

from conformance.backends.base import Refused, create
from conformance.backends.sim import loops
from conformance.backends.sim.layers import MODELS, NotModelled
from conformance.cases.case import EngineSpec
from conformance.runs.options import Target
from reference.dtypes import bits, is_float
from tests.conformance.backends.layer_probes import INF, NAN, PROBES, counting, f32, i32
from tests.conformance.backends.recording import Recording, observe
from tests.lines import line, tensor

RECORDINGS = [
    msgspec.json.decode(path.read_bytes(), type=Recording)
    for path in sorted((Path(__file__).parent / "recordings").glob("*.json"))
]


@pytest.fixture(scope="module")
def sim():
    return create(Target(backend="sim"))


def assert_same(simulated, recorded, ulps, what):
    assert (simulated.dtype, simulated.shape) == (recorded.dtype, recorded.shape), what
    agree = bits(simulated) == bits(recorded)
    if is_float(recorded.dtype):
        agree |= np.isnan(simulated) & np.isnan(recorded)
    if ulps:
        with np.errstate(invalid="ignore", over="ignore"):
            agree |= abs(simulated - recorded) <= ulps * abs(np.spacing(recorded))
    assert agree.all(), f"{what}: simulated {simulated[~agree]}, recorded {recorded[~agree]}"


TESTED_APART = {
    "top_k_axis_1_of_rank_5",
    "cast_fp32",
    "reduce_int32",
    "sigmoid",
    "activations",
    "activations_near_zero",
    "einsum_product",
    "einsum_broadcast",
    "einsum_diagonal",
}
AWAITING_A_GPU = [
    "gather_at_non_zero",
    "nms",
    "nms_at_thresholds",
    "nms_odd_boxes",
    "non_zero",
    "non_zero_bool",
    "non_zero_fp16",
    "non_zero_int32",
    "non_zero_subnormal",
]
"""No recording has these probes. Whoever records one takes it off the list."""


@pytest.mark.parametrize("name", sorted(set(PROBES) - TESTED_APART))
def test_it_does_what_the_gpu_did(sim, name):
    if name in AWAITING_A_GPU:
        assert not any(name in each.probes for each in RECORDINGS), f"take {name} off AWAITING_A_GPU"
        pytest.skip("awaiting a GPU")
    probe = PROBES[name]
    stale = f"record {name} on a GPU, as docs/simulator.md describes"
    assert all(name in recording.probes for recording in RECORDINGS), stale
    able = [each for each in RECORDINGS if each.probes[name][0].outcome != "unsupported"]
    assert able, stale
    simulated_runs = observe(sim, probe)
    for recording in able:
        assert [run.inputs for run in recording.probes[name]] == [run.inputs for run in simulated_runs], stale
        for number, (simulated, recorded) in enumerate(
            zip(simulated_runs, recording.probes[name], strict=True)
        ):
            what = f"run {number} on TensorRT {recording.tensorrt}"
            assert recorded.outcome != "error", f"{what}: {recorded.message}"
            assert simulated.outcome == recorded.outcome, f"{what}: {simulated.message}{recorded.message}"
            assert simulated.outputs.keys() == recorded.outputs.keys(), what
            for slot, output in recorded.outputs.items():
                assert_same(simulated.outputs[slot].array(), output.array(), probe.ulps, f"{slot} of {what}")


def test_it_gives_no_answer_where_the_gpu_gave_garbage(sim):
    probe = PROBES["top_k_axis_1_of_rank_5"]
    (inputs,) = probe.runs
    right = np.sort(inputs["X"], axis=1)[:, :2]
    assert any((each.probes[probe.name][0].outputs["MIN_2"].array() != right).any() for each in RECORDINGS)
    with pytest.raises(NotModelled, match="garbage"):
        probe.build(sim).run(inputs)


def test_it_gives_no_answer_where_the_gpu_rounded_integers(sim):
    probe = PROBES["reduce_int32"]
    (inputs,) = probe.runs
    right = inputs["X"].min(axis=1)
    assert any((each.probes[probe.name][0].outputs["MIN"].array() != right).any() for each in RECORDINGS)
    with pytest.raises(NotModelled, match="rounds as a float"):
        probe.build(sim).run(inputs)


def test_its_sigmoid_is_that_of_tensorrt_8_6_and_that_of_8_5_is_tried_too(sim):
    probe = PROBES["sigmoid"]
    recorded = {each.tensorrt[:3]: each.probes[probe.name][0].outputs["Out"].array() for each in RECORDINGS}
    engine = probe.build(sim)
    assert_same(engine.run(probe.runs[0])["Out"], recorded["8.6"], 4, "Out")
    ((_, elsewhere),) = engine.elsewhere(probe.runs[0])
    ours, theirs = elsewhere["Out"], recorded["8.5"]
    in_tail = probe.runs[0]["X"] == -9
    assert_same(ours[~in_tail], theirs[~in_tail], probe.ulps, "Out")
    # There the GPU's fast tanh shows too, which is not modelled. Both are far outside sigmoid's bound.
    right = np.float32(1 / (1 + np.exp(9)))
    our_ulps, their_ulps = (abs(each[in_tail].item() - right) / np.spacing(right) for each in (ours, theirs))
    assert 100 < our_ulps < their_ulps


@pytest.mark.parametrize("name", ["activations", "activations_near_zero"])
def test_its_activations_cancel_as_the_gpus_did(sim, name):
    """Where exp(x) - 1 or log(1 + exp(x)) cancels, the last bit of a fast exp or log shows."""
    probe = PROBES[name]
    (simulated,) = observe(sim, probe)
    for (recorded,) in (each.probes[name] for each in RECORDINGS):
        assert (simulated.inputs, simulated.outputs.keys()) == (recorded.inputs, recorded.outputs.keys())
        for kind, output in recorded.outputs.items():
            ours, theirs = simulated.outputs[kind].array(), output.array()
            cancels = (abs(theirs) < 0.01) & (theirs != 0) & (kind in ("ELU", "SELU", "SOFTPLUS"))
            assert_same(ours[~cancels], theirs[~cancels], probe.ulps, kind)
            np.testing.assert_allclose(ours[cancels], theirs[cancels], rtol=0, atol=2**-23, err_msg=kind)


@pytest.mark.parametrize("name", ["einsum_product", "einsum_broadcast"])
def test_it_multiplies_by_einsum_as_tensorrt_8_6_did(sim, name):
    """With its tactic sources off, 8.5 found no kernel."""
    (recorded,) = (each.probes[name] for each in RECORDINGS if each.tensorrt.startswith("8.6."))
    assert observe(sim, PROBES[name]) == recorded


def test_it_gives_no_answer_where_the_gpu_missed_a_diagonal(sim):
    probe = PROBES["einsum_diagonal"]
    (inputs,) = probe.runs
    right = np.diagonal(inputs["X"])
    assert any((each.probes[probe.name][0].outputs["Out"].array() != right).any() for each in RECORDINGS)
    with pytest.raises(NotModelled, match="garbage"):
        probe.build(sim).run(inputs)


@pytest.mark.parametrize(("name", "profiles"), [("non_zero", 1), ("nms", 1), ("floor_of_nan", 0)])
def test_a_shape_that_depends_on_data_gets_a_profile(tmp_path, monkeypatch, name, profiles):
    monkeypatch.setenv("TRTCONFORM_CACHE_DIR", str(tmp_path))
    sim, counts = create(Target("sim")), []
    monkeypatch.setattr(sim, "plan", lambda _, config: counts.append(config.num_optimization_profiles))
    PROBES[name].build(sim)
    assert counts == [profiles]


def test_it_casts_to_int32_as_the_gpu_did(sim):
    """The probe's cast to fp16 is left out: with no FP16 flag, 8.5 refuses it and 8.6 ignores it."""
    built = [each.probes["cast_fp32"] for each in RECORDINGS if each.probes["cast_fp32"][0].outcome == "ran"]
    assert built
    simulated = [run.outputs["int32"] for run in observe(sim, PROBES["cast_fp32"])]
    for runs in built:
        assert simulated == [run.outputs["int32"] for run in runs]


def test_every_layer_that_tensorrt_8_has_is_probed(sim):
    probed = set()
    for probe in PROBES.values():
        try:
            probed |= {node.kind for node in probe.build(sim).steps}
        except Refused:
            continue
    assert set(MODELS) - probed == {"SQUEEZE", "UNSQUEEZE", "CUMULATIVE", *loops.PARTS}


@pytest.fixture
def run_users(tmp_path):
    """Run a user's converter file, given the statements that set `layer`."""

    def run(body, x, fp16_inside=False):
        path = tmp_path / "mine.py"
        path.write_text(
            "import ml_dtypes\nimport numpy as np\nfrom conformance import converter\n"
            "ONE = np.ones(1, ml_dtypes.bfloat16)\n"
            '@converter("squeeze2")\ndef squeeze2(ctx, inputs, attrs):\n'
            '    net, trt, x = ctx.network, ctx.trt, inputs["X"]\n'
            f"{textwrap.indent(body, '    ')}\n"
            '    return {"Out": layer.get_output(0)}\n'
        )
        backend = create(Target(backend="sim", converters=path))
        spec = EngineSpec.fitting("squeeze2", {}, {"X": x}, fp16_inside=fp16_inside)
        return backend.build(spec).run({"X": x})["Out"]

    return run


@pytest.mark.parametrize(
    ("named", "body"),
    [
        ("LRN layers", "layer = net.add_lrn(ctx.reshape(x, [1, 2, 3, 1]), 1, 1.0, 1.0, 1.0)"),
        (
            "num_elementwise_dims = 1 of",
            "layer = net.add_gather(x, ctx.constant([[0], [1]], 'int32'), 1); layer.num_elementwise_dims = 1",
        ),
        (
            "operation = RANDOM_UNIFORM of",
            "layer = net.add_fill((2,), trt.FillOperation.RANDOM_UNIFORM, trt.float32)",
        ),
        (
            "starts to pass x on",
            "layer = net.add_activation(x, trt.ActivationType.SOFTPLUS); layer.alpha, layer.beta = 1, 2",
        ),
        (
            "broadcasts an axis which it sums",
            "layer = net.add_einsum([x, ctx.scalar_like(1, x)], 'ij,kj->ik')",
        ),
        ("data type UINT8", "layer = net.add_cast(x, trt.uint8)"),
        ("BF16 weights", "layer = net.add_constant((1,), trt.Weights(trt.bfloat16, ONE.ctypes.data, 1))"),
        (
            "integer division by zero",
            "whole = ctx.cast(x, 'int32'); zero = ctx.elementwise('SUB', whole, ctx.scalar_like(1, whole))\n"
            "layer = net.add_elementwise(whole, zero, trt.ElementWiseOperation.DIV)",
        ),
    ],
)
def test_it_names_what_it_does_not_model(run_users, named, body):
    with pytest.raises(NotModelled, match=named):
        run_users(body, counting(2, 3))


def test_it_refuses_a_field_that_its_model_does_not_read(run_users, sim, monkeypatch):
    monkeypatch.setattr(sim.trt.IShuffleLayer, "mirrored", property(lambda layer: True), raising=False)
    with pytest.raises(NotModelled, match="field mirrored"):
        run_users("layer = net.add_shuffle(x)", counting(2, 3))


def test_it_does_not_guess_at_an_undefined_gather():
    with pytest.raises(NotModelled, match="negative index on a dynamic axis"):
        MODELS["GATHER"].evaluate(
            counting(3), i32(-1), mode="DEFAULT", axis=0, num_elementwise_dims=0, input_dims=(-1,)
        )


@pytest.mark.parametrize(
    ("body", "x", "expected"),
    [
        ("layer = net.add_squeeze(x, ctx.constant([-1], 'int64'))", f32([1], [2]), f32(1, 2)),
        ("layer = net.add_unsqueeze(x, ctx.constant([0, 2], 'int64'))", f32(1, 2), f32([[1], [2]])),
        ("layer = net.add_slice(x, [1], [2], [1]); layer.axes = [1]", counting(2, 3), f32([2, 3], [5, 6])),
        (
            "layer = net.add_topk(x, trt.TopKOperation.MAX, 3, 1 << 1)",
            i32([-(2**31), 2**24, 2**24 + 1]),
            i32([2**24 + 1, 2**24, -(2**31)]),
        ),
        (
            "layer = net.add_cast(x, trt.int64)",
            f32(2**40, -1.5, INF, -INF),
            np.array([2**40, -1, 2**63 - 1, -(2**63)]),
        ),
        ("layer = net.add_unary(x, trt.UnaryOperation.ISNAN)", f32(NAN, INF), np.array([True, False])),
    ],
    ids=["squeeze", "unsqueeze", "slice_axes", "integer_top_k", "int64", "is_nan"],
)
def test_it_models_what_came_after_tensorrt_8(run_users, body, x, expected):
    np.testing.assert_array_equal(run_users(body, x), expected, strict=True)


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        ("ABS", [0.25, 4]),
        ("NEG", [-0.25, 4]),
        ("CEIL", [1, -4]),
        ("FLOOR", [0, -4]),
        ("RECIP", [4, -0.25]),
        ("SQRT", [0.5, NAN]),
        ("EXP", [1.284025, 0.01831564]),
        ("LOG", [-1.386294, NAN]),
        ("ERF", [0.2763264, -1]),
        ("SIN", [0.2474040, 0.7568025]),
        ("COS", [0.9689124, -0.6536436]),
        ("SIGMOID", [0.5621765, 0.01798621]),
        ("LEAKY_RELU", [0.25, -0.04]),
        ("GELU_ERF", [0.1496766, -1.2668497e-4]),
        ("GELU_TANH", [0.1496754, -7.0245948e-5]),
        ("SUM", [2.25, -2]),
        ("DIV", [0.125, -2]),
        ("FLOOR_DIV", [0, -2]),
        ("POW", [0.0625, 16]),
    ],
)
def test_the_operations_that_no_probe_records(run_users, sim, operation, expected):
    if hasattr(sim.trt.UnaryOperation, operation):
        layer = f"add_unary(x, trt.UnaryOperation.{operation})"
    elif hasattr(sim.trt.ActivationType, operation):
        layer = f"add_activation(x, trt.ActivationType.{operation})"
    else:
        layer = f"add_elementwise(x, ctx.scalar_like(2, x), trt.ElementWiseOperation.{operation})"
    np.testing.assert_allclose(run_users(f"layer = net.{layer}", f32(0.25, -4)), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("needs_fp32", "expected"), [(False, f32(2048, INF, 0)), (True, f32(2049, 1e5, 1e-9))]
)
def test_fp16_inside_rounds_unless_the_converter_needs_fp32(run_users, needs_fp32, expected):
    body = f"ctx.needs_fp32 = {needs_fp32}; layer = net.add_shuffle(x)"
    got = run_users(body, f32(2049, 1e5, 1e-9), fp16_inside=True)
    np.testing.assert_array_equal(got, expected, strict=True)


def test_fp16_inside_narrows_weights_as_tensorrt_8_5_did(run_users):
    weights = "[-0.15509033, 1e-30, -1e-40, 1e5, 0.0, float('inf'), 2048.9]"
    body = f"layer = net.add_shuffle(ctx.constant({weights}, 'float32'))"
    got = run_users(body, f32(*[0] * 7), fp16_inside=True)
    np.testing.assert_array_equal(got, f32(-0.15515137, 2**-24, -(2**-24), 65504, 0, INF, 2048), strict=True)


def test_no_built_in_converter_relies_on_what_is_not_promised(command):
    done = command("-k", "fp32-static-model-nonfinite or fp32-static-model-nan or p100-fp32-static")
    assert done.status == 0, done.output
    assert {"relu", "elementwise_pow", "elementwise_floordiv"} <= {each["op"] for each in done.results}
    assert not [each["id"] for each in done.results if "wrong_if" in each]


def test_it_is_labelled_simulated(sim):
    assert sim.environment().label == f"sim {sim.trt.__version__} (simulated)"


@pytest.mark.parametrize(
    ("op", "body", "cause"),
    [
        ("relu", 'x.activation("RELU")', "as on TensorRT-RTX"),
        ("relu", 'x.binary("MAX", 0)', "as on TensorRT-RTX"),
        ("relu", "x.at_least(0)", ""),
        ("relu6", 'x.like(6).binary("MIN", x.like(0).binary("MAX", x))', "as on TensorRT-RTX"),
        ("relu6", 'x.clamp(0, 6) + (x.activation("TANH").binary("PROD", 0))', "fold to 0"),
        ("relu6", 'x.clamp(0, 6) + (lambda t: t - t)(x.activation("TANH"))', "fold to 0"),
    ],
)
def test_it_says_what_is_right_only_by_one_versions_way_with_nan(command, op, body, cause):
    source = (
        "from conformance import converter\nfrom converters.terms import Term\n"
        f"@converter({op!r})\ndef convert(ctx, inputs, attrs):\n"
        f"    x = Term(ctx, inputs['X'])\n    return {{'Out': ({body}).tensor}}\n"
    )
    cases = "".join(line(op, {}, tensor([first, -1, 2])) for first in (1, "nan"))
    done = command("--converters", command.write("c.py", source), "--cases", command.write("c.jsonl", cases))
    assert done.statuses == ["pass", "fail" if "RTX" in cause else "pass"], done.output
    assert cause in done.output
    assert ("wrong_if" in done.results[1]) == ("fold" in cause)


def test_a_converter_that_relies_on_sigmoid_for_small_results_fails(command):
    source = (
        "from conformance import converter\nfrom converters.terms import Term\n"
        "@converter('sigmoid')\ndef convert(ctx, inputs, attrs):\n"
        "    return {'Out': Term(ctx, inputs['X']).activation('SIGMOID').tensor}\n"
    )
    cases = "".join(line("sigmoid", {}, tensor([each])) for each in (2.0, -20.0))
    done = command("--converters", command.write("c.py", source), "--cases", command.write("c.jsonl", cases))
    assert (done.statuses, "as on TensorRT 8.5" in done.output) == (["pass", "fail"], True), done.output


@pytest.mark.parametrize("message", ["Error Code 2: OutOfMemory (no further information)", "out of memory"])
def test_a_lack_of_memory_is_no_rejection(command, message):
    source = (
        "from conformance import converter\nfrom conformance.backends.network import _logger\n"
        "@converter('squeeze2')\ndef convert(ctx, inputs, attrs):\n"
        f"    _logger(ctx.trt).log(ctx.trt.ILogger.ERROR, {message!r})\n"
        "    return {'Out': ctx.reshape(inputs['X'], [7])}\n"
    )
    cases = command.write("c.jsonl", line("squeeze2", {"axes": [5]}, tensor([1.0])))
    done = command("--converters", command.write("c.py", source), "--cases", cases)
    assert (done.statuses, message in done.results[0]["reason"]) == (["error"], True), done.output
