"""Each float attribute means what it does in a program that Paddle 3 saves."""

import json
from dataclasses import replace

import numpy as np
import pytest

from conformance.backends.paddle.api import call_of, evaluated
from conformance.cases import casefile
from conformance.ops import records
from conformance.planning.rows import setup_of
from reference.catalogue import catalogue
from tests.lines import line, tensor

paddle = pytest.importorskip("paddle")
F = paddle.nn.functional
ODD = 2.0**24 + 1
VOLUME, COLUMN = np.ones((1, 1, 1, 1, 2)), np.arange(30.0).reshape(1, 1, 30, 1)
NEAREST = {"interp_method": "nearest", "align_corners": False}
WIDE, WHOLE = np.array([[-1.0, 0.5, 1.0]]), np.array([[1, 2**25]])
PADS = [1, 0, 0, 0, 0, 0]
CALLS = [
    ("leaky_relu", {"alpha": 0.3}, WIDE, lambda x: F.leaky_relu(x, 0.3)),
    ("elu", {"alpha": 0.3}, WIDE, lambda x: F.elu(x, 0.3)),
    ("celu", {"alpha": 0.3}, WIDE, lambda x: F.celu(x, 0.3)),
    ("selu", {"scale": 1.3, "alpha": 0.3}, WIDE, lambda x: F.selu(x, 1.3, 0.3)),
    ("softplus", {"beta": 0.7, "threshold": 0.7}, WIDE, lambda x: F.softplus(x, 0.7, 0.7)),
    ("mish", {"threshold": 0.7}, WIDE * 0.7, lambda x: paddle._C_ops.mish(x, 0.7)),
    ("stanh", {"scale_a": 0.3, "scale_b": 0.7}, WIDE, lambda x: paddle.stanh(x, 0.3, 0.7)),
    ("pow", {"factor": 0.3}, abs(WIDE), lambda x: paddle.pow(x, 0.3)),
    (
        "thresholded_relu",
        {"threshold": 0.7, "value": 0.3},
        WIDE * 0.7,
        lambda x: F.thresholded_relu(x, 0.7, 0.3),
    ),
    ("hard_sigmoid", {"slope": 0.3, "offset": 0.4}, WIDE, lambda x: F.hardsigmoid(x, 0.3, 0.4)),
    ("scale", {"scale": 0.3, "bias": 0.7}, WIDE, lambda x: paddle.scale(x, 0.3, 0.7)),
    ("scale", {"scale": ODD, "bias": ODD}, WHOLE, lambda x: paddle.scale(x, ODD, ODD)),
    ("clip", {"min": 0.3, "max": 0.7}, WIDE, lambda x: paddle.clip(x, 0.3, 0.7)),
    ("clip", {"min": 0.0, "max": ODD}, WHOLE, lambda x: paddle.clip(x, 0, int(ODD))),
    ("pad", {"paddings": [0, 0, 1, 0], "pad_value": 0.3}, WIDE, lambda x: F.pad(x, [0, 0, 1, 0], value=0.3)),
    ("pad", {"paddings": [0, 0, 1, 0], "pad_value": ODD}, WHOLE, lambda x: F.pad(x, [0, 0, 1, 0], value=ODD)),
    ("pad3d", {"paddings": PADS, "value": 0.3}, VOLUME, lambda x: F.pad(x, PADS, value=0.3)),
    ("pad3d", {"paddings": PADS, "value": ODD}, VOLUME.astype("int32"), lambda x: F.pad(x, PADS, value=ODD)),
    (
        "dropout",
        {"dropout_prob": 0.3, "is_test": True},
        WIDE,
        lambda x: F.dropout(x, 0.3, training=False, mode="downscale_in_infer"),
    ),
    ("fill_constant", {"value": 0.3, "dtype": 6}, WIDE, lambda x: paddle.full([], 0.3, x.dtype)),
    ("fill_any_like", {"value": 0.3}, WIDE, lambda x: paddle.full_like(x, 0.3)),
    (
        "fill_constant_batch_size_like",
        {"shape": [1], "value": 0.3, "dtype": 6},
        WIDE,
        lambda x: paddle._C_ops.full_batch_size_like(x, [1], x.dtype, 0.3, 0, 0, paddle.CPUPlace()),
    ),
    ("assign_value", {"shape": [1], "values": [0.3], "dtype": 6}, WIDE, lambda x: paddle.assign([0.3])),
    (
        "range",
        {"start": 0.3, "end": 1.7, "step": 0.7, "dtype": 6},
        WIDE,
        lambda x: paddle.arange(0.3, 1.7, 0.7, x.dtype),
    ),
    (
        "set_value",
        {"axes": [1], "starts": [0], "ends": [1], "steps": [1], "values": [0.3], "shape": [1]},
        WIDE,
        lambda x: paddle.static.setitem(x, (slice(None), slice(0, 1)), 0.3),
    ),
    ("layer_norm", {"epsilon": 3e-4}, WIDE / 100, lambda x: F.layer_norm(x, [3], epsilon=3e-4)),
    *(
        (
            "nearest_interp_v2",
            {**NEAREST, "scale": [s, 1.0]},
            COLUMN,
            lambda x, s=s: F.interpolate(x, scale_factor=[s, 1.0]),
        )
        for s in (1.7, 2.3, 1.3, 0.7, float(np.float32(1.3)))
    ),
]


@pytest.mark.parametrize(("op", "attrs", "x", "call"), CALLS, ids=[each[0] for each in CALLS])
def test_the_reference_computes_what_a_saved_program_does(op, attrs, x, call, tmp_path):
    with paddle.pir_utils.IrGuard(), paddle.static.program_guard(paddle.static.Program()):
        executor, fed = (
            paddle.static.Executor(paddle.CPUPlace()),
            paddle.static.data("x", x.shape, x.dtype.name),
        )
        (got,) = executor.run(feed={"x": x}, fetch_list=[call(fed)])
    (want,) = catalogue()[op](dict.fromkeys(catalogue()[op].required_inputs[:1], x), attrs).values()
    np.testing.assert_allclose(got, want, rtol=1e-14, strict=True)


UNREAD = {
    ("relu6", "threshold"),
    ("batch_norm", "momentum"),
    *(("hard_swish", each) for each in ("threshold", "scale", "offset")),
    ("quantize_linear", "moving_rate"),
    ("dequantize_linear", "moving_rate"),
    ("p_norm", "epsilon"),
}
AS_ANOTHERS = {
    ("bilinear_interp_v2", "scale"),
    ("linear_interp_v2", "scale"),
    ("fused_conv2d_add_act", "fuse_alpha"),
}
"""They are nearest_interp_v2's scale, and the slope of the leaky_relu that the call spells out."""
OTHERS = sorted(
    {
        (op.name, name)
        for op in catalogue().values()
        for name, each in op.attributes.items()
        if "float" in str(each.annotation)
    }
    - UNREAD
    - AS_ANOTHERS
    - {(op, name) for op, attrs, _, _ in CALLS for name in attrs}
)


@pytest.mark.parametrize(("op", "name"), OTHERS)
def test_any_other_is_a_double_only_if_paddle_saves_one(op, name):
    """3e-4 is no float32."""
    spec = setup_of(records()[op].usual).spec
    usual = spec.full_attrs[name]
    value = [3e-4] * len(usual) if isinstance(usual, list | tuple) else 3e-4
    spec = replace(spec, attrs={**spec.attrs, name: value})
    call = call_of(spec, {slot: each.shapes.opt for slot, each in spec.inputs.items()})
    with paddle.pir_utils.IrGuard(), paddle.static.program_guard(program := paddle.static.Program()):
        operands = {
            slot: paddle.static.data(slot, each.dims, each.dtype) for slot, each in spec.inputs.items()
        }
        evaluated(paddle, call, operands, RuntimeError)
    attrs = [value for each in program.global_block().ops for value in each.attrs().values()]
    saved = {
        x for each in attrs for x in (each if isinstance(each, list) else [each]) if isinstance(x, float)
    }
    assert saved & {3e-4, float(np.float32(3e-4))} == {
        3e-4 if name in catalogue()[op].doubles else float(np.float32(3e-4))
    }


def test_a_pdmodel_keeps_paddle_2s_product_in_float32(command):
    with paddle.pir_utils.OldIrGuard():
        paddle.enable_static()
        with paddle.static.program_guard(program := paddle.static.Program()):
            x = paddle.static.data("x", [-1, 1, -1, -1])
            y = F.interpolate(x, scale_factor=1.3)
            paddle.static.io.prepend_feed_ops(program, ["x"])
            paddle.static.io.append_fetch_ops(program, [y.name])
            F.relu(y)
        (command.folder / "m.pdmodel").write_bytes(program.desc.serialize_to_string())
        paddle.disable_static()
    done = command("--model=m.pdmodel", "--shape=x=1x1x10x10")
    assert (
        done.status,
        next(each for each in done.results if each["op"] == "relu")["input_shapes"]["X"],
    ) == (0, [1, 1, 13, 13]), done.output


@pytest.mark.parametrize(("fill", "value"), [(2**24 + 1, ODD), (2**24, 2.0**24), (5, ODD)])
def test_a_case_file_with_a_legacy_programs_outputs_keeps_its_meaning(fill, value):
    outputs = {"Out": tensor([[[[[fill, 1]]]]], "int32")}
    text = line("pad3d", {"paddings": PADS, "value": ODD}, tensor([[[[[1]]]]], "int32"), outputs=outputs)
    assert casefile.parse(text).engine.attrs == json.loads(text)["attrs"] | {"value": value}
