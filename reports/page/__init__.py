"""report.html: one file that holds its data, style and script, and asks the network for nothing."""

import base64
import zlib
from collections.abc import Iterator
from pathlib import Path

import jinja2

from reports.diff import KINDS
from reports.gate import Decision
from reports.page.data import page_data
from reports.tally import known_reasons
from reports.verdict import Verdict

MAX_PLAIN_RESULTS = 5000
"""A larger report is compressed, to about a tenth. A smaller one stays text that grep can search."""


def write_page(decision: Decision, verdict: Verdict, path: Path) -> None:
    loader = jinja2.PackageLoader("reports.page", "assets")
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    templates.filters["whole"] = "{:,}".format
    results = [result for target in decision.targets for result in target.results]
    causes = [(target, cause) for target in decision.targets for cause in target.causes]
    embedded = _plain if len(results) <= MAX_PLAIN_RESULTS else _compressed
    page = templates.get_template("report.html").generate(
        decision=decision,
        verdict=verdict,
        causes=sorted(causes, key=lambda each: -len(each[1].results)),
        known=known_reasons(results),
        kinds=KINDS,
        asset=lambda name: loader.get_source(templates, name)[0],
        data=embedded(page_data(decision.targets, decision.diffs)),
    )
    with path.open("w", encoding="utf-8") as file:
        file.writelines(page)


def _plain(pieces: Iterator[bytes]) -> Iterator[str]:
    """With no "<" in it, no text in the data can end its script element."""
    return (piece.replace(b"<", rb"\u003c").decode() for piece in pieces)


def _compressed(pieces: Iterator[bytes]) -> Iterator[str]:
    compressor = zlib.compressobj(level=4)
    yield base64.b64encode(b"".join([*map(compressor.compress, pieces), compressor.flush()])).decode()
