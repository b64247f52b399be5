"""summary.md, for a CI job summary. Lists are cut short, since GitHub drops a summary over 1 MiB."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from reports.diff import KINDS, Diff
from reports.gate import Decision
from reports.tally import known_reasons, op_table
from reports.targets import Target
from reports.verdict import Verdict
from reports.wording import explanation, one_line

MAX_LISTED = 20
MAX_OPS = 300

_MARKUP = re.compile(r"[\\`*\[\]|~$@]|:(?=\S)|(?<![^\W_])_|_(?![^\W_])|^[#+-]|(?<=\d)[.)](?!\S)")


def render_markdown(decision: Decision, verdict: Verdict) -> str:
    link = "and" if verdict.good == decision.is_open else "but"
    blocks = [
        f"# {verdict.headline}, {link} {decision.headline.lower()}",
        f"The gate is {'open' if decision.is_open else 'shut'}, {decision.basis}.",
        _bullets([f"**Reason:** {_text(line)}" for line in decision.reasons]),
        _bullets([f"Note: {_text(line)}" for line in decision.notes]),
        *(block for diff in decision.diffs for block in _diff(diff)),
        *(block for target in decision.targets for block in _target(target)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _target(target: Target) -> Iterator[str]:
    yield f"## {_text(target.description)}"
    yield f"{target.tally}."
    if target.causes:
        yield "### Unexpected results, by likely cause"
        examples = [
            [f"**{_text(cause.headline)}**", *_example(cause.example.id, explanation(cause.example))]
            + ([_code(cause.example.rerun)] if cause.example.rerun else [])
            for cause in target.causes
        ]
        yield _bullets(["\n  - ".join(lines) for lines in examples])
    for name, reasons in known_reasons(target.results).items():
        yield f"### {name.capitalize()}"
        yield _bullets([_text(str(each)) for each in reasons[:MAX_LISTED]], len(reasons))
    headings, *ops, total = op_table(target.results)
    rows = [[_text(name), *cells] for name, *cells in (*ops[:MAX_OPS], total)]
    rule = ["---", *["--:"] * (len(headings) - 1)]
    yield "<details><summary>Each op</summary>"
    yield "\n".join(f"| {' | '.join(row)} |" for row in (headings, rule, *rows))
    if len(ops) > MAX_OPS:
        yield f"{len(ops) - MAX_OPS:,} more ops are in report.html."
    yield "</details>"


def _example(case_id: str, lines: Iterable[str]) -> list[str]:
    return [f"For example {_text(case_id)}", *map(_text, lines)]


def _diff(diff: Diff) -> Iterator[str]:
    yield f"## Changes: {_text(diff.title)}"
    yield _bullets([_text(note) for note in diff.latency_notes()])
    if diff.obstacle:
        yield f"Not compared: {diff.obstacle}."
    elif not diff.changes:
        yield "No case changed."
    for kind in KINDS:
        if changes := diff.of_kind(kind):
            yield f"### {len(changes):,} {kind}"
            lines = [_text(f"{change.id}: {change.detail}") for change in changes[:MAX_LISTED]]
            yield _bullets(lines, len(changes))


def _bullets(items: Sequence[str], total: int = 0) -> str:
    left_out = max(total, len(items)) - MAX_LISTED
    rest = [f"and {left_out:,} more, in report.html"] if left_out > 0 else []
    return "\n".join(f"- {item}" for item in [*items[:MAX_LISTED], *rest])


def _text(text: str) -> str:
    return html.escape(_MARKUP.sub(r"\\\g<0>", one_line(text, limit=1000)), quote=False)


def _code(text: str) -> str:
    line = one_line(text, limit=2000)
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}"
