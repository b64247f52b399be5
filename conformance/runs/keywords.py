"""-k, as pytest reads it."""

import re
from collections.abc import Callable

from reports.errors import UsageError

_SEPARATOR = re.compile("[-_.]")
MAX_GUESSES = 256
"""An expression may have exponentially many ways to hold. After so many, it is taken to have one."""


class Keyword:
    def __init__(self, text: str) -> None:
        # pytest's own parser, so that the command and pytest read -k alike. It has no public name.
        from _pytest.mark.expression import Expression

        try:
            self._expression = Expression.compile(text)
        except SyntaxError as error:
            raise UsageError(f"-k {text!r}: {error.msg}, at column {error.offset}") from error
        except RecursionError:
            raise UsageError("-k is too long or too deeply nested: use --op, or several runs") from None

    def _holds(self, has: Callable[[str], bool]) -> bool:
        return self._expression.evaluate(lambda word, /, **_: has(word.lower()))

    def matches(self, case_id: str) -> bool:
        return self._holds(case_id.lower().__contains__)

    def may_match(self, start: str, vocabulary: str) -> bool:
        """Whether an id could, if it starts so and its words, numbers aside, are all in the vocabulary."""
        start, vocabulary = start.lower(), f" {_SEPARATOR.sub(' ', vocabulary.lower())} "
        guesses: list[dict[str, bool]] = [{}]

        def has(word: str) -> bool:
            if word in start:
                return True
            # A space marks where a word of the id has to start or end.
            parts = _SEPARATOR.sub(" - ", word).split("-")
            if any(each not in vocabulary for each in parts if each.strip(" 0123456789")):
                return False
            if word not in guess:
                guesses.append({**guess, word: False})
            return guess.setdefault(word, True)

        for _ in range(MAX_GUESSES):
            if not guesses:
                return False
            guess = guesses.pop()
            if self._holds(has):
                return True
        return True
