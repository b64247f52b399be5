"""What the gate accepts. Each default is the strict choice; docs/gate.md describes the file."""

import math
import sys
from pathlib import Path
from typing import Annotated

import msgspec

from reports.bounded import read_bounded
from reports.diff import SLOWER_PERCENT
from reports.errors import UsageError
from reports.patterns import Pattern

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MAX_BYTES = 16 << 20

Version = Annotated[str, msgspec.Meta(pattern=r"^([a-z][a-z0-9]* on )?([a-z][a-z0-9-]* )?\d[\w.+-]*$")]
"""A version or its leading parts, after a backend's name if it is for one backend: "tensorrt 8.5".

It is of the built-in route unless it starts with another, as in "paddle3 on tensorrt 8.6".
"""


class LatencyPolicy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    threshold_percent: Annotated[float, msgspec.Meta(ge=0)] = SLOWER_PERCENT
    required: bool = False
    """Whether the gate shuts, and does not just say so, where latency could not be compared."""

    def __post_init__(self) -> None:
        if not math.isfinite(self.threshold_percent):
            raise ValueError("threshold_percent must be finite")


class Policy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    required_versions: tuple[Version, ...] = ()
    retired_versions: tuple[Version, ...] = ()
    accepted_changes: tuple[str, ...] = ()
    """Patterns of the case ids that may be worse than in the baseline."""
    allow_simulated: bool = False
    allow_filtered: bool = False
    allow_partly_judged: bool = False
    latency: LatencyPolicy = LatencyPolicy()

    def __post_init__(self) -> None:
        self.accepted_patterns()

    def accepted_patterns(self) -> list[Pattern]:
        return [Pattern(each) for each in self.accepted_changes]


def read_policy(path: Path | None) -> Policy:
    if path is None:
        return Policy()
    try:
        text = read_bounded(path, "a policy", MAX_BYTES).decode()
        if not text.strip():
            raise UsageError(f"the policy {path} is empty: for the defaults, give no --policy")
        return msgspec.convert(tomllib.loads(text), Policy)
    except OSError as error:
        raise UsageError(f"cannot read the policy {path}: {error.strerror}") from error
    except (UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"the policy {path} is not TOML in UTF-8: {error}") from error
    except msgspec.ValidationError as error:
        hint = '. Write a version as "8.5" or "tensorrt 8.5"' if "_versions" in str(error) else ""
        raise UsageError(f"the policy {path} is wrong: {error}{hint}") from error
