"""Known failures. An expectation changes whether a result fails the run, never its status."""

import fnmatch
import functools
import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from conformance.options import BACKENDS
from reports.errors import UsageError
from reports.results import Environment, Result, Status

BUILT_IN = Path(__file__).with_name("expected")
MAX_BYTES = 16 << 20
MAX_ALTERNATIVES = 10_000


def _listed(value: str | Sequence[str]) -> Sequence[str]:
    return [value] if isinstance(value, str) else value


def _compiled(pattern: str) -> re.Pattern[str]:
    """A pattern matches whole ids, with `*`, `?` and `{this,that}`."""
    if not re.fullmatch(r"([\w.*?-]|\{[\w.*?,-]*\})+", pattern):
        raise ValueError(f"{pattern!r} is not a pattern of case ids, which may use *, ? and {{a,b}}")
    choices = [part.split(",") for part in re.split("[{}]", pattern)]
    globs = ["".join(each) for each in itertools.islice(itertools.product(*choices), MAX_ALTERNATIVES + 1)]
    if len(globs) > MAX_ALTERNATIVES:
        raise ValueError(f"{pattern!r} has more than {MAX_ALTERNATIVES} alternatives")
    return re.compile("|".join(map(fnmatch.translate, globs)))


class Entry(msgspec.Struct, forbid_unknown_fields=True, dict=True):
    cases: str | Annotated[list[str], msgspec.Meta(min_length=1)]
    status: Status | Annotated[list[Status], msgspec.Meta(min_length=1)]
    reason: str
    backend: str | Annotated[list[str], msgspec.Meta(min_length=1)] = msgspec.field(
        default_factory=lambda: [*BACKENDS]
    )
    version: str = ""
    settings: dict[str, str] = {}
    excepting: str | list[str] = msgspec.field(default_factory=list, name="except")

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("the reason is empty")
        if unknown := set(_listed(self.backend)) - set(BACKENDS):
            raise ValueError(f"unknown backend {unknown.pop()!r}")
        if "pass" in _listed(self.status) and len(set(_listed(self.status))) > 1:
            raise ValueError("an entry that allows both a pass and a failure could never fail")
        try:
            SpecifierSet(self.version)
        except InvalidSpecifier:
            raise ValueError(f"version {self.version!r} is not a range such as '>=8.5,<10'") from None
        _ = self.patterns, self._exceptions

    @functools.cached_property
    def patterns(self) -> dict[str, re.Pattern[str]]:
        return {each: _compiled(each) for each in _listed(self.cases)}

    @functools.cached_property
    def _exceptions(self) -> list[re.Pattern[str]]:
        return [_compiled(each) for each in _listed(self.excepting)]

    def applies_to(self, environment: Environment) -> bool:
        return (
            environment.backend in _listed(self.backend)
            and (
                not self.version or SpecifierSet(self.version).contains(environment.version, prereleases=True)
            )
            and self.settings.items() <= environment.settings.items()
        )

    def covers(self, case_id: str) -> bool:
        matches = any(each.match(case_id) for each in self.patterns.values())
        return matches and not any(each.match(case_id) for each in self._exceptions)


class _File(msgspec.Struct, forbid_unknown_fields=True):
    expect: list[Entry] = []


def read(path: Path) -> list[Entry]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path}: a file of expectations may be at most {MAX_BYTES >> 20} MiB")
        return msgspec.toml.decode(path.read_text("utf-8-sig"), type=_File).expect
    except (OSError, UnicodeError, msgspec.DecodeError) as error:
        raise UsageError(f"{path}: {error}") from error


class Expectations:
    """The entries that apply to one run. The first that covers a case decides, and users' come first."""

    def __init__(
        self, users: Sequence[Entry], environment: Environment, on_matrix: bool, may_decline: bool = False
    ) -> None:
        self._environment, self._may_decline = environment, may_decline
        folders = [BUILT_IN / environment.backend, BUILT_IN / "common"] if on_matrix else []
        built_in = [
            entry for folder in folders for file in sorted(folder.glob("*.toml")) for entry in read(file)
        ]
        self._users = [entry for entry in users if entry.applies_to(environment)]
        self._built_in = [entry for entry in built_in if entry.applies_to(environment)]

    def apply(self, result: Result) -> None:
        entry = next((each for each in self._users if each.covers(result.id)), None)
        if entry is None:
            entry = next((each for each in self._built_in if each.covers(result.id)), None)
            if result.status == "pass" and result.op in self._environment.converters:
                entry = None  # A user's converter may do what the built-in one declines.
        if entry is None:
            allowed: Sequence[str] = ["pass", "unsupported"] if self._may_decline else ["pass"]
        else:
            allowed = _listed(entry.status)
        result.unexpected = result.status not in allowed
        result.expectation = ""
        if entry:
            note = f"expected {' or '.join(allowed)}: " if result.unexpected else ""
            result.expectation = note + entry.reason

    def stale(self, case_ids: Sequence[str]) -> list[str]:
        """The patterns that match none of these cases."""
        return [
            f"{text} matches no case ({entry.reason})"
            for entry in self._users + self._built_in
            for text, pattern in entry.patterns.items()
            if not any(map(pattern.match, case_ids))
        ]
