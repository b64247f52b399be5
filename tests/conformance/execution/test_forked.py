import mmap
import os
import sys

import pytest

from conformance.execution.forked import SPARE_MEMORY, Aborted, Forked


def reserve(size):
    """Untouched pages cost nothing, should the limit be missing."""
    return len(mmap.mmap(-1, size, mmap.MAP_PRIVATE))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_call_that_wants_too_much_memory_fails_alone():
    child = Forked()
    with pytest.raises(Aborted, match="raised"):
        child.call(reserve, SPARE_MEMORY + (1 << 30))
    assert child.call(reserve, 1 << 20) == 1 << 20


def write_and_raise(word):
    os.write(1, word.encode())
    raise ValueError


def test_each_call_has_only_its_own_log():
    child = Forked()
    for word in ("first", "second"):
        with pytest.raises(Aborted) as aborted:
            child.call(write_and_raise, word)
        assert aborted.value.printed.startswith(word), aborted.value.printed
