"""What only a weakly typed TensorRT would show, on stand-ins for its objects."""

from types import SimpleNamespace as Fake
from unittest.mock import Mock

import pytest

from converters.versions import permit_quantized_types

TENSORRT_8 = Fake(
    NetworkDefinitionCreationFlag=Fake(),
    BuilderFlag=Fake(INT8="INT8"),
    ILayer=Fake(type=property(lambda layer: Fake(name=layer.kind))),
)


@pytest.mark.parametrize(("kinds", "flags"), [("CONSTANT ACTIVATION", []), ("QUANTIZE DEQUANTIZE", ["INT8"])])
def test_the_int8_flag_follows_from_the_layers(kinds, flags):
    layers, config = [Mock(kind=kind) for kind in kinds.split()], Mock()
    permit_quantized_types(TENSORRT_8, Fake(num_layers=len(layers), get_layer=layers.__getitem__), config)
    assert [call.args[0] for call in config.set_flag.call_args_list] == flags
