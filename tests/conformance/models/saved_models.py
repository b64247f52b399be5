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


def save(layer, name, *inputs):
    layer.eval()
    paddle.jit.save(paddle.jit.to_static(layer, input_spec=list(inputs), full_graph=True), f"{name}/model")


if __name__ == "__main__":
    save(Net(), "net", InputSpec([-1, 3, -1, 9], "float32", "x"), InputSpec([-1, 7], "int64", "ids"))
    save(Made(), "made", InputSpec([-1, 6], "float32", "x"))
    save(Gaps(), "gaps", InputSpec([-1, 6], "float32", "x"))
