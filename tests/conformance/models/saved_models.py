"""Saves tiny models into the current folder, in the format that FLAGS_enable_pir_api selects."""

import numpy as np
import paddle
from paddle import nn
from paddle.nn import functional
from paddle.static import InputSpec


class Net(nn.Layer):
    """Its sizes come from a shape computation, and reach the end through strides and a list."""

    def __init__(self):
        super().__init__()
        self.conv, self.norm = nn.Conv2D(3, 4, 3, stride=2, bias_attr=False), nn.BatchNorm2D(4)
        self.words = nn.Embedding(5, 3)

    def forward(self, x, ids):
        x = functional.relu(functional.relu(self.norm(self.conv(x))))
        left, right = paddle.split(x, 2, axis=1)
        x = paddle.concat([right, left], axis=2)
        x = paddle.reshape(x, [paddle.shape(x)[0] * 2, -1])
        return paddle.topk(x, 3)[0], self.words(ids)


class Made(nn.Layer):
    def forward(self, x):
        listed = paddle.assign(np.array([0.5, 2], "float32"))
        grids = paddle.meshgrid(paddle.arange(1, 2, 0.25, "float32"), listed)
        return *grids, paddle.full_like(x, 2.5), functional.relu(paddle.full([paddle.shape(x)[0], 5], 7.0))


class Gaps(nn.Layer):
    def forward(self, x):
        x = functional.relu(functional.softsign(x))
        return functional.leaky_relu(paddle.unique(x))


class Deployed(nn.Layer):
    """A mask of padding, a resize to a size that it computes, and a choice."""

    def __init__(self):
        super().__init__()
        self.first, self.norm, self.second = (
            nn.Conv2D(3, 8, 3, stride=2),
            nn.BatchNorm2D(8),
            nn.Conv2D(8, 4, 1),
        )

    def forward(self, x, ids, kinds):
        y = self.second(functional.leaky_relu(self.norm(self.first(x)), 0.3))
        y = functional.interpolate(functional.relu(y), paddle.shape(x)[2:], mode="bilinear")
        mask = (ids == paddle.full([], 1000, "int64")).astype("float32") + kinds.astype("float32")
        return y.reshape([0, 4, -1]), y.argmax(1), mask, y.argmin(0)


class Hot(nn.Layer):
    def forward(self, x):
        return paddle.tanh(paddle.exp(x)), paddle.tanh(x * 1e-7)


class Looping(nn.Layer):
    def forward(self, x):
        turn = paddle.zeros([], "int32")
        while turn < paddle.shape(x)[0]:
            x, turn = functional.sigmoid(x), turn + 1
        return functional.relu(x)


class Resizing(nn.Layer):
    def forward(self, x):
        return functional.interpolate(functional.interpolate(x, scale_factor=2), scale_factor=3), x == x.abs()


class Biased(nn.Layer):
    """Each bias lies halfway between two numbers of fp16."""

    def __init__(self):
        super().__init__()
        self.bias = self.create_parameter([2], default_initializer=nn.initializer.Constant(1 + 2**-11))

    def forward(self, x):
        return x + self.bias


def save_in_place():
    """Two ops that mean the same. The second writes over its operand, as in Paddle 2's quantised models."""
    paddle.enable_static()
    x = paddle.static.data("x", [2, 3])
    y = paddle.scale(x, 2.0)
    attrs = {"scale": 2.0, "bias": 0.0, "bias_after_scale": True}
    y.block.append_op(type="scale", inputs={"X": y}, outputs={"Out": y}, attrs=attrs)
    paddle.static.save_inference_model("in_place/model", [x], [y], paddle.static.Executor())


def save(layer, name, *inputs):
    layer.eval()
    paddle.jit.save(paddle.jit.to_static(layer, input_spec=list(inputs), full_graph=True), f"{name}/model")


if __name__ == "__main__":
    save(Net(), "net", InputSpec([-1, 3, -1, 9], "float32", "x"), InputSpec([-1, 7], "int64", "ids"))
    save(Made(), "made", InputSpec([-1, 6], "float32", "x"))
    save(Gaps(), "gaps", InputSpec([-1, 6], "float32", "x"))
    if paddle.get_flags("FLAGS_enable_pir_api")["FLAGS_enable_pir_api"]:
        words = [InputSpec([-1, -1], "int64", name) for name in ("ids", "kinds")]
        save(Deployed(), "deployed", InputSpec([-1, 3, -1, -1], "float32", "x"), *words)
        save(Hot(), "hot", InputSpec([-1, 6], "float32", "x"))
        save(Looping(), "looping", InputSpec([-1, 6], "float32", "x"))
        save(Resizing(), "resizing", InputSpec([1, 2, 3, 3], "float32", "x"))
        save(Biased(), "biased", InputSpec([2], "float32", "x"))
    else:
        save_in_place()
