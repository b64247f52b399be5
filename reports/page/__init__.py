"""report.html: one file that holds its data, style and script, and asks the network for nothing."""

from collections.abc import Sequence
from pathlib import Path

import jinja2

from reports.diff import KINDS, Diff
from reports.page.data import page_data
from reports.tally import known_failures
from reports.targets import Target
from reports.verdict import Verdict


def write_page(targets: Sequence[Target], verdict: Verdict, diffs: Sequence[Diff], path: Path) -> None:
    loader = jinja2.PackageLoader("reports.page", "assets")
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    # With no "<" in it, no text in the data can end its script element.
    data = (piece.replace(b"<", rb"\u003c").decode() for piece in page_data(targets, diffs))
    page = templates.get_template("report.html").generate(
        verdict=verdict,
        targets=targets,
        diffs=diffs,
        kinds=KINDS,
        known_failures=known_failures,
        asset=lambda name: loader.get_source(templates, name)[0],
        data=data,
    )
    with path.open("w", encoding="utf-8") as file:
        file.writelines(page)
