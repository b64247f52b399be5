"""The phrases that every report shares."""

import math
import re
from collections.abc import Sequence

from reports.results import Accuracy, Mismatch, Result

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey, or that XML forbids."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str, limit: int = 400) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else f"{line[:limit]}..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Sequence[str], limit: int = 3) -> str:
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def share_of_bound(accuracy: Accuracy) -> str:
    share = accuracy.share
    if share == math.inf:
        return "unbounded" if accuracy.max_ulp is None else "not exact"
    if share > 1:
        return "over 1,000 times" if share > 1000 else f"{math.ceil(share * 100) / 100:g} times"
    if share < 0.001:
        return "exact" if accuracy.max_abs == 0 else "under 0.1%"
    return f"{share:.1%}" if share < 0.1 else f"{share:.0%}"


def error_and_share(accuracy: Accuracy) -> str:
    if accuracy.max_abs is None or accuracy.max_ulp is None:
        return "is off without bound"
    unit = "its bound" if accuracy.share > 1 else "of its bound"
    share = f"{share_of_bound(accuracy)} {unit}" if accuracy.bound_ulp else "and must be exact"
    return f"is off by up to {accuracy.max_abs:.3g}, {share}" if accuracy.max_abs else "is exact"


def describe_mismatch(mismatch: Mismatch) -> str:
    return f"{mismatch.output}{mismatch.index}: got {mismatch.got}, expected {mismatch.expected}"


def _told(mismatch: Mismatch, reason: str) -> bool:
    return all(
        part in reason for part in (f"{mismatch.output}{mismatch.index}", mismatch.got, mismatch.expected)
    )


def explanation(result: Result, mismatches: int = 1) -> list[str]:
    """What went wrong with a case, a line for each fact."""
    lines = [
        result.name and f"name: {result.name}",
        f"in the model: {some_of(result.model_ops)}" if result.model_ops else "",
        result.reason,
        f"diverges at: {some_of(result.diverges_at, 8)}" if result.diverges_at else "",
        *(
            describe_mismatch(each)
            for each in result.mismatches[:mismatches]
            if not _told(each, result.reason)
        ),
        result.wrong_if and f"it would fail if {result.wrong_if}",
        f"expectation: {result.expectation}" if result.expectation not in ("", result.reason) else "",
        f"not judged: {', '.join(result.not_judged)}" if result.not_judged else "",
    ]
    return [line for line in lines if line]


def clipped(text: str, limit: int) -> str:
    """Both ends, since a traceback says most at one and a dump at the other."""
    if len(text) > limit:
        text = f"{text[: limit // 2]} [{len(text) - limit:,} characters left out] {text[-limit // 2 :]}"
    return text.encode(errors="backslashreplace").decode()
