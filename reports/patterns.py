"""Patterns of case ids, as expectations and the gate's policy write them."""

import fnmatch
import functools
import itertools
import math
import re
from collections.abc import Callable

MAX_ALTERNATIVES = 10_000


class Pattern:
    """Matches whole ids, with `*`, `?` and `{this,that}`."""

    def __init__(self, text: str) -> None:
        if not re.fullmatch(r"([\w.*?-]|\{[\w.*?,-]*\})+", text):
            raise ValueError(f"{text!r} is not a pattern of case ids, which may use *, ? and {{a,b}}")
        choices = [part.split(",") for part in re.split("[{}]", text)]
        if math.prod(map(len, choices)) > MAX_ALTERNATIVES:
            raise ValueError(f"{text!r} has more than {MAX_ALTERNATIVES} alternatives")
        self.text, self._globs = text, ["".join(each) for each in itertools.product(*choices)]
        self._starts = tuple({re.split("[-*?]", glob, maxsplit=1)[0] for glob in self._globs})

    def may_match(self, op: str) -> bool:
        """Most patterns name their ops, and so need not be tried on the cases of any other."""
        return op.startswith(self._starts)

    @functools.cached_property
    def match(self) -> Callable[[str], object]:
        return re.compile("|".join(map(fnmatch.translate, self._globs))).match
