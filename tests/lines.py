"""Lines of case files."""

import json

import numpy as np

IDENTITY = """
from conformance import converter

@converter("dropout")
def dropout(ctx, inputs, attrs):
    return {"Out": ctx.network.add_identity(inputs["X"]).get_output(0)}
"""


def tensor(data, dtype="float32"):
    return {"dtype": dtype, "shape": list(np.shape(data)), "data": np.ravel(np.array(data, object)).tolist()}


def line(op, attrs, x, **more):
    return json.dumps({"op": op, "attrs": attrs, "inputs": {"X": x}, **more}) + "\n"


def named_dropouts(*names):
    """Cases that an identity passes. A converter tells them apart by `seed`, their place in the list."""
    attrs = {"is_test": True, "dropout_implementation": "upscale_in_train"}
    return "".join(
        line("dropout", {**attrs, "seed": place}, tensor([1.0, 2.0, 3.0]), name=name)
        for place, name in enumerate(names)
    )
