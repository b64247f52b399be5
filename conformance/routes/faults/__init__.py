"""The known faults of the shipped routes, by cause. In a route's list, the first that fits counts."""

import contextlib
import functools
import importlib
import pkgutil
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Literal

from reference.slots import slot_of
from reports.results import Result
from reports.tally import FAILURES

Kind = Literal["wrong", "refused", "special"]
VALUES, SHAPE, DTYPE, REFUSAL = "elements are wrong", "has shape", "has dtype", "refuse"
_ORDINARY_DATA = ("distinct", "ties", "equal", "negative", "ascending", "descending", "whole", "few", "")


class Seen:
    """A result, as a fault's condition reads it."""

    def __init__(self, result: Result) -> None:
        self.op, self.dtype, self.data, self.shapes = (
            result.op,
            result.dtype,
            result.data,
            result.input_shapes,
        )
        self.mode, self.point = result.mode, result.shape.partition(".")[2]
        self.a = SimpleNamespace(**result.attrs)
        self.x = next(iter(self.shapes.values()), [])
        self.is_dynamic = result.shape_mode == "dynamic"
        self.is_integer = "int" in self.dtype
        self.is_half = self.dtype in ("fp16", "bf16", "mixed")
        self.is_special = self.data not in _ORDINARY_DATA

    def has(self, *slots: str) -> bool:
        return any(slot_of(name) in slots for name in self.shapes)


@dataclass(frozen=True)
class Fault:
    kind: Kind
    """Silently wrong on ordinary input, a refusal or a crash, or wrong on special values."""
    title: str
    ops: str
    """Separated by spaces. None means any op."""
    when: Callable[[Seen], object]
    says: str
    """A regular expression that the result's reason must hold."""
    cause: str
    way_round: str = ""

    @functools.cached_property
    def op_names(self) -> set[str]:
        return set(self.ops.split())

    def covers(self, result: Result) -> bool:
        """A condition may assume the matrix's forms. Where a case has another, its fault is not known."""
        with contextlib.suppress(LookupError, ValueError, ZeroDivisionError):
            return (not self.ops or result.op in self.op_names) and bool(self.when(Seen(result)))
        return False

    def explains(self, result: Result) -> bool:
        return result.status in FAILURES and self.covers(result) and bool(re.search(self.says, result.reason))


@functools.cache
def of_route(route: str) -> Sequence[Fault]:
    """Each module here holds the faults of some ops, in a list that has the route's name."""
    names = [each.name for each in pkgutil.iter_modules(__path__) if each.name != "__main__"]
    modules = [importlib.import_module(f"{__name__}.{name}") for name in names]
    faults = [fault for module in modules for fault in getattr(module, route.upper(), ())]
    return sorted(faults, key=lambda fault: bool(fault.ops))


def page_of(route: str) -> str:
    return f"docs/{route}-findings.md"


def mended(faults: Iterable[Fault], results: Sequence[Result], whole_ops: Collection[str]) -> list[str]:
    """The faults that no case shows, though every case of their ops ran and one that they cover passed."""
    shown = {each.finding for each in results}
    return [
        fault.title
        for fault in faults
        if fault.ops
        and fault.op_names <= set(whole_ops)
        and fault.title not in shown
        and any(each.status == "pass" and fault.covers(each) for each in results)
    ]
