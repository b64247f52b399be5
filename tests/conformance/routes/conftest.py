import importlib.util
import os

import pytest


@pytest.fixture
def wheel():
    if not (path := os.environ.get("TRTCONFORM_TEST_WHEEL")):
        pytest.skip("set TRTCONFORM_TEST_WHEEL to a wheel of Paddle 3.3.1, as docs/routes.md describes")
    return path


@pytest.fixture
def paddle3(wheel):
    return ["--route=paddle3", f"--route-source={wheel}"]


@pytest.fixture
def paddle2onnx():
    if not importlib.util.find_spec("paddle2onnx"):
        pytest.skip("needs the onnx extra")
    return ["--route=paddle2onnx"]


@pytest.fixture(params=["paddle3", "paddle2onnx"])
def route(request):
    return request.getfixturevalue(request.param)
