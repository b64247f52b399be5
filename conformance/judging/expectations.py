"""Known failures. An expectation changes whether a result fails the run, never its status."""

import functools
import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from conformance.cases.case import op_in
from conformance.routes import faults
from conformance.routes.traits import ROUTES
from conformance.runs.options import BACKENDS
from reports.bounded import read_bounded
from reports.errors import UsageError
from reports.patterns import Pattern
from reports.results import Environment, Result, Status

BUILT_IN = Path(__file__).parents[1] / "expected"
MAX_BYTES = 16 << 20


def _listed(value: str | Sequence[str]) -> Sequence[str]:
    return [value] if isinstance(value, str) else value


class Entry(msgspec.Struct, forbid_unknown_fields=True, dict=True):
    cases: str | Annotated[list[str], msgspec.Meta(min_length=1)]
    status: Status | Annotated[list[Status], msgspec.Meta(min_length=1)]
    reason: str
    backend: str | Annotated[list[str], msgspec.Meta(min_length=1)] = msgspec.field(
        default_factory=lambda: [*BACKENDS]
    )
    route: str | Annotated[list[str], msgspec.Meta(min_length=1)] = msgspec.field(
        default_factory=lambda: [*ROUTES]
    )
    message: str = ""
    """Text that the result's reason must hold, in which `*` stands for any."""
    version: str = ""
    settings: dict[str, str] = {}
    excepting: str | list[str] = msgspec.field(default_factory=list, name="except")

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("the reason is empty")
        for name, known in (("backend", BACKENDS), ("route", tuple(ROUTES))):
            if unknown := set(_listed(getattr(self, name))) - set(known):
                raise ValueError(f"unknown {name} {unknown.pop()!r}")
        if "pass" in _listed(self.status) and len(set(_listed(self.status))) > 1:
            raise ValueError("an entry that allows both a pass and a failure could never fail")
        if self.message and "pass" in _listed(self.status):
            raise ValueError("a pass has no message")
        try:
            SpecifierSet(self.version)
        except InvalidSpecifier:
            raise ValueError(f"version {self.version!r} is not a range such as '>=8.5,<10'") from None
        _ = self.patterns, self._exceptions

    @functools.cached_property
    def patterns(self) -> list[Pattern]:
        return [Pattern(each) for each in dict.fromkeys(_listed(self.cases))]

    @functools.cached_property
    def _exceptions(self) -> list[Pattern]:
        return [Pattern(each) for each in _listed(self.excepting)]

    def applies_to(self, environment: Environment) -> bool:
        return (
            environment.backend in _listed(self.backend)
            and environment.route in _listed(self.route)
            and (
                not self.version or SpecifierSet(self.version).contains(environment.version, prereleases=True)
            )
            and self.settings.items() <= environment.settings.items()
        )

    def describes(self, result: Result) -> bool:
        parts = ".*".join(map(re.escape, self.message.split("*")))
        return result.status in _listed(self.status) and bool(re.search(parts, result.reason, re.DOTALL))

    def leaves_out(self, case_id: str) -> bool:
        return any(each.match(case_id) for each in self._exceptions)


class _Index:
    """The entries that apply to an environment, in order, looked up by op."""

    def __init__(self, entries: Sequence[Entry], environment: Environment) -> None:
        applying = [entry for entry in entries if entry.applies_to(environment)]
        self.patterns = [(pattern, entry) for entry in applying for pattern in entry.patterns]
        self._by_op: dict[str, list[tuple[Pattern, Entry]]] = {}

    def covering(self, case_id: str) -> list[Entry]:
        if (op := op_in(case_id)) not in self._by_op:
            self._by_op[op] = [(pattern, entry) for pattern, entry in self.patterns if pattern.may_match(op)]
        return [
            entry
            for pattern, entry in self._by_op[op]
            if pattern.match(case_id) and not entry.leaves_out(case_id)
        ]


class _File(msgspec.Struct, forbid_unknown_fields=True):
    expect: list[Entry] = []


def read(path: Path) -> list[Entry]:
    try:
        return msgspec.toml.decode(read_bounded(path, "a file of expectations", MAX_BYTES), type=_File).expect
    except (OSError, UnicodeError, msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{path}: {error}") from error


def built_in() -> list[Entry]:
    return [entry for file in sorted(BUILT_IN.rglob("*.toml")) for entry in read(file)]


class Expectations:
    """The entries that apply to one run.

    The first of the user's that covers a case decides. Any built-in one that covers it may explain it.
    """

    def __init__(
        self, users: Sequence[Entry], environment: Environment, on_matrix: bool, may_decline: bool = False
    ) -> None:
        self._environment, self._on_matrix, self._may_decline = environment, on_matrix, may_decline
        self._users = _Index(users, environment)
        is_shipped = ROUTES[environment.route].is_shipped
        self._built_in = _Index(built_in() if on_matrix and not is_shipped else [], environment)
        self.faults = faults.of_route(environment.route) if is_shipped else ()

    def apply(self, result: Result) -> None:
        entries = self._users.covering(result.id)[:1]
        if not entries and result.lacking and self._on_matrix:
            result.unexpected, result.expectation = False, result.reason
            return
        fault = next((each for each in self.faults if each.explains(result)), None)
        result.finding = fault.title if fault else ""
        if fault and not entries:
            result.unexpected = not self._on_matrix
            result.expectation = f"{fault.title}: see {faults.page_of(self._environment.route)}"
            return
        is_users = result.op in self._environment.converters
        # A user's converter may do what the built-in one declines, and may decline it in words of its own.
        if not entries and not (is_users and result.status == "pass"):
            entries = self._built_in.covering(result.id)
            if is_users and result.status == "unsupported":
                entries = [msgspec.structs.replace(each, message="") for each in entries]
        if not entries:
            allowed = ["pass", "unsupported"] if self._may_decline else ["pass"]
            result.unexpected, result.expectation = result.status not in allowed, ""
        elif met := next((each for each in entries if each.describes(result)), None):
            result.unexpected, result.expectation = False, met.reason
        else:
            first = entries[0]
            saying = f" saying {first.message!r}" if first.message else ""
            result.unexpected = True
            result.expectation = f"expected {' or '.join(_listed(first.status))}{saying}: {first.reason}"

    def stale(self, case_ids: Sequence[str]) -> list[str]:
        """The patterns that match none of these cases."""
        groups = [(op, list(ids)) for op, ids in itertools.groupby(sorted(case_ids), op_in)]
        return [
            f"{pattern.text} matches no case ({entry.reason})"
            for pattern, entry in self._users.patterns + self._built_in.patterns
            if not any(any(map(pattern.match, ids)) for op, ids in groups if pattern.may_match(op))
        ]
