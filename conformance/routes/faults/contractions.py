"""The known faults of both routes in einsum and p_norm."""

import math

from conformance.routes.faults import SHAPE, VALUES, Fault

_SHARED = [
    Fault(
        "refused",
        "einsum with an ellipsis is refused",
        "einsum",
        lambda c: "..." in c.a.equation,
        "axes size should be|unsqueeze2 has input AxesTensor",
        "paddle.einsum spells the ellipsis out, and saves an unsqueeze with no axes for an operand.",
        "Name every axis.",
    ),
    Fault(
        "wrong",
        "In FP16, p_norm rounds each step, and its powers overflow",
        "p_norm",
        lambda c: c.is_half and math.isfinite(float(c.a.porder)) and float(c.a.porder) and not c.a.asvector,
        VALUES,
        "Nothing keeps them in fp32. The 2-norm of a row that holds 256 is then infinite.",
    ),
]

PADDLE3 = [
    *_SHARED,
    Fault(
        "refused",
        "einsum of a 0-D operand is refused",
        "einsum",
        lambda c: [] in c.shapes.values(),
        "number of subscripts",
        "The driver holds each 0-D value as [1].",
    ),
]

PADDLE2ONNX = [
    Fault(
        "wrong",
        "p_norm of a whole tensor takes the last axis alone",
        "p_norm",
        lambda c: c.a.asvector and len(c.x) > 1,
        SHAPE,
        "The mapper does not read `asvector`, which `norm` sets when it is given no axis.",
        "Flatten first.",
    ),
    Fault(
        "wrong",
        "p_norm gives [1] for a 0-D result",
        "p_norm",
        lambda c: not c.x or (len(c.x) == 1 and not c.a.keepdim),
        SHAPE,
        "Its exponents have the shape [1], and broadcast.",
    ),
    Fault(
        "wrong",
        "p_norm of order 0, inf or -inf is no count, maximum or minimum",
        "p_norm",
        lambda c: float(c.a.porder) in (0, math.inf, -math.inf),
        VALUES,
        "Every order becomes sum(|x| ** p) ** (1 / p). The infinity norm is then 1.",
        "Write `abs(x).max(axis)`.",
    ),
    *_SHARED,
]
