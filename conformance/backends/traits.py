"""What each backend can do. It is known without starting one, which may need a GPU."""

import importlib.util
from typing import NamedTuple


class Traits(NamedTuple):
    script: str = ""
    """The template that runs a case in a repro script, if there is anything to run."""
    runs_converters: bool = False
    """Whether it builds networks with ours, and so with the user's."""
    needs_gpu: bool = False
    measures_latency: bool = False
    tests_converters: bool = True
    """False where the references are under test."""
    needs_given_outputs: bool = False
    takes_synonyms: bool = True
    """False where converters are found by the op's own name, so that a synonym's pass would show nothing."""


TRAITS = {
    "tensorrt": Traits("tensorrt", runs_converters=True, needs_gpu=True, measures_latency=True),
    "sim": Traits("tensorrt", runs_converters=True),
    "paddle-trt": Traits("paddle-trt", needs_gpu=True, takes_synonyms=False),
    "paddle": Traits("paddle", tests_converters=False),
    "fpga-model": Traits("fpga-model"),
    "reference": Traits(tests_converters=False, needs_given_outputs=True),
}


def default_backend() -> str:
    return "tensorrt" if importlib.util.find_spec("tensorrt") else "sim"


def those_with(trait: str) -> str:
    return " or ".join(name for name, traits in TRAITS.items() if getattr(traits, trait))
