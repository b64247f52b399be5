"""Protocol Buffers' wire format, as far as a .pdmodel uses it.

Paddle's own parser would need paddlepaddle, and is native code that a corrupt file can crash.
"""

import itertools
import struct
from collections import defaultdict
from collections.abc import Iterator

MAX_FIELDS = 1 << 21
"""In a whole file, which bounds the time and memory of a parse. An op takes about 80."""
_VARINT, _SIZED = 0, 2
_FLOATS = {1: struct.Struct("<d"), 5: struct.Struct("<f")}
_MAX_VARINT_BYTES = 10


class Message:
    """The fields of one message, by number. Nested ones are parsed when they are asked for."""

    def __init__(self, content: memoryview, count: Iterator[int] | None = None) -> None:
        self._content, self._offset, self._count = content, 0, count or itertools.count()
        self._numbers: dict[int, list[int | float]] = defaultdict(list)
        self._sized: dict[int, list[memoryview]] = defaultdict(list)
        while self._offset < len(content):
            if next(self._count) >= MAX_FIELDS:
                raise ValueError(f"it has more than {MAX_FIELDS:,} fields")
            field, kind = divmod(self._varint(), 8)
            if field <= 0 or kind not in (_VARINT, _SIZED, *_FLOATS):
                raise ValueError("it is not a protocol buffer")
            if kind == _SIZED:
                self._sized[field].append(self._take(self._varint()))
            elif kind == _VARINT:
                self._numbers[field].append(self._varint())
            else:
                self._numbers[field] += _FLOATS[kind].unpack(self._take(_FLOATS[kind].size))

    def _take(self, size: int) -> memoryview:
        start, self._offset = self._offset, self._offset + size
        if not start <= self._offset <= len(self._content):
            raise ValueError("it ends in the middle of a field")
        return self._content[start : self._offset]

    def _varint(self) -> int:
        if self._offset < len(self._content) and (value := self._content[self._offset]) < 0x80:
            self._offset += 1
            return value
        value = 0
        for place in range(_MAX_VARINT_BYTES):
            (byte,) = self._take(1)
            value |= (byte & 0x7F) << 7 * place
            if byte < 0x80:
                return (value + 2**63) % 2**64 - 2**63
        raise ValueError("it holds a number of more than 64 bits")

    def floats(self, field: int) -> list[float]:
        return list(map(float, self._numbers[field]))

    def integers(self, field: int) -> list[int]:
        return list(map(int, self._numbers[field]))

    def booleans(self, field: int) -> list[bool]:
        return list(map(bool, self._numbers[field]))

    def strings(self, field: int) -> list[str]:
        return [str(each, "utf-8", "replace") for each in self._sized[field]]

    def messages(self, field: int) -> list["Message"]:
        return [Message(each, self._count) for each in self._sized[field]]
