"""A route is judged on the fused op, and not on the ops that its record spells out."""


def test_paddles_converter_is_given_the_fused_op(command, paddle3):
    """It drops the activation, where the converters of the unfused ops would pass."""
    done = command(*paddle3, "-k", "fused_conv2d_add_act-relu-fp32-static-odd-distinct")
    assert done.statuses == ["fail"], done.output
