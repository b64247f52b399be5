"""Several backends in one process, as in the tests that need no worker."""

import subprocess
import sys

COLLECTS_WHILE_LOGGING = """
import gc, sys
from conformance.backends.base import create
from conformance.runs.options import Target

gc.disable()
first = create(Target("sim"))
first.cycle = first
del first
sys.setprofile(lambda frame, *_: frame.f_code.co_name == "log" and gc.collect())
second = create(Target("sim"))
builder = second.builder
builder.build_serialized_network(builder.create_network(), builder.create_builder_config())
print("errors:", *second.errors)
"""


def test_a_builder_that_is_collected_while_tensorrt_logs_does_not_deadlock(folder):
    command = [sys.executable, "-c", COLLECTS_WHILE_LOGGING]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    assert "at least one output" in done.stdout.partition("errors:")[2]
