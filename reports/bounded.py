"""Reads an input file that has a size limit."""

import codecs
from pathlib import Path

from reports.errors import UsageError


def read_bounded(path: Path, kind: str, limit: int) -> bytes:
    """The content, without a BOM. A pipe has no size to check first, so it is read up to the limit."""
    if path.stat().st_size <= limit:
        with path.open("rb") as file:
            content = file.read(-1 if path.is_file() else limit + 1)
        if len(content) <= limit:
            return content.removeprefix(codecs.BOM_UTF8)
    size = f"{limit >> 30} GiB" if limit >> 30 else f"{limit >> 20} MiB"
    raise UsageError(f"{path} is over the limit of {size} for {kind}")
