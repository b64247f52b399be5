from conformance.ops.elementwise import binary_without_axis
from conformance.planning.calls import paddle
from conformance.planning.record import Record, example

RECORDS = [
    binary_without_axis("bitwise_and", "bool"),
    binary_without_axis("bitwise_or", "bool"),
    Record("bitwise_not", lambda a, x: paddle.bitwise_not(x), models={"model": example("", [8, 48, 48])}),
]
