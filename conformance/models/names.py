"""Paddle 3's names for ops, operands and attributes, as legacy ones."""

from typing import NamedTuple


class Legacy(NamedTuple):
    op: str
    operands: list[str]
    renamed: dict[str, str]


# Paddle 3's op, then =legacy where it differs. After the colon: each operand's slot, or the attribute that
# it sets, and then each attribute=legacy that differs. An op that is not listed keeps its name and takes X.
_TABLE = """
conv2d depthwise_conv2d: Input Filter
conv2d_transpose depthwise_conv2d_transpose: Input Filter output_size
pool2d: X ksize
batch_norm: X Mean Variance Scale Bias data_format=data_layout
layer_norm: X Scale Bias
matmul=matmul_v2: X Y transpose_x=trans_x transpose_y=trans_y
scale: X ScaleTensor
clip: X Min Max
nearest_interp=nearest_interp_v2: X OutSize SizeTensor Scale data_format=data_layout
bilinear_interp=bilinear_interp_v2: X OutSize SizeTensor Scale data_format=data_layout
dropout: X Seed dropout_prob p=dropout_prob mode=dropout_implementation

reshape=reshape2 expand=expand_v2: X Shape
transpose=transpose2: X perm=axis
squeeze=squeeze2 unsqueeze=unsqueeze2: X axes
flatten=flatten_contiguous_range: X
concat split_with_num=split cumsum argmax=arg_max argmin=arg_min: X axis
split: X sections axis
slice strided_slice: Input starts ends strides
tile: X repeat_times
roll: X shifts
pad: X pad_value
pad3d: X Paddings pad_value=value
cast: X dtype=out_dtype

gather gather_nd: X Index axis
index_select: X Index axis=dim
take_along_axis: Input Index axis=Axis
embedding=lookup_table_v2: Ids W sparse=is_sparse
where: Condition X Y
topk=top_k_v2: X K
sum=reduce_sum mean=reduce_mean prod=reduce_prod: X dim keepdim=keep_dim dtype=out_dtype
max=reduce_max min=reduce_min: X dim keepdim=keep_dim

add=elementwise_add subtract=elementwise_sub multiply=elementwise_mul divide=elementwise_div: X Y
minimum=elementwise_min maximum=elementwise_max elementwise_pow: X Y
floor_divide=elementwise_floordiv remainder=elementwise_mod equal less_than greater_than: X Y
leaky_relu: X negative_slope=alpha
hardswish=hard_swish hardsigmoid=hard_sigmoid: X

full=fill_constant full_with_tensor=fill_constant: value shape
full_like=fill_any_like: X value
full_int_array=assign_value: X value=values
shape shape64=shape: Input
arange=range: Start End Step
"""


def _parsed() -> dict[str, Legacy]:
    table = {}
    for line in filter(None, _TABLE.splitlines()):
        ops, words = (part.split() for part in line.split(":"))
        operands = [word for word in words if "=" not in word]
        renamed = dict(word.split("=") for word in words if "=" in word)
        for op in ops:
            name, _, legacy = op.partition("=")
            table[name] = Legacy(legacy or name, operands, renamed)
    return table


_BY_NAME = _parsed()


def legacy_of(name: str) -> Legacy:
    name = name.removesuffix("_")  # It marks the variant that works in place.
    return _BY_NAME.get(name, Legacy(name, ["X"], {}))
