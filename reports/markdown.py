"""summary.md, for a CI job summary. Lists are cut short, since GitHub drops a summary over 1 MiB."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence

from reports.diff import KINDS, Diff
from reports.tally import OUTCOMES, known_failures, tally_by_op
from reports.targets import Target
from reports.verdict import Verdict
from reports.wording import explanation, one_line, ulps_beside_bound

MAX_LISTED = 20
MAX_OPS = 300

_MARKUP = re.compile(r"[\\`*\[\]|~$@]|:(?=\S)|(?<![^\W_])_|_(?![^\W_])|^[#+-]|(?<=\d)[.)](?!\S)")


def render_markdown(targets: Sequence[Target], verdict: Verdict, diffs: Sequence[Diff]) -> str:
    blocks = [
        f"# {verdict.headline}",
        _bullets([_text(line) for line in verdict.problems]),
        _bullets([f"Note: {_text(line)}" for line in verdict.caveats]),
        *(block for target in targets for block in _target(target)),
        *(block for diff in diffs for block in _diff(diff)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _target(target: Target) -> Iterator[str]:
    gpu = f" on {target.environment.gpu}" if target.environment.gpu else ""
    yield f"## {_text(target.label + gpu)}"
    shown = [name for name in OUTCOMES if name in ("pass", "fail") or target.tally.outcomes[name]]
    rows = [["op", *shown, "unexpected", "worst ULP / bound"], ["---", *["--:"] * (len(shown) + 2)]]
    by_op = tally_by_op(target.results)
    for op, tally in [*list(by_op.items())[:MAX_OPS], ("total", target.tally)]:
        counts = [*(tally.outcomes[name] for name in shown), tally.unexpected]
        accuracy = "" if tally is target.tally else ulps_beside_bound(tally.worst)
        rows.append([_text(op), *(f"{count:,}" for count in counts), accuracy])
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    if len(by_op) > MAX_OPS:
        yield f"{len(by_op) - MAX_OPS:,} more ops are in report.html."
    if target.causes:
        yield "### Unexpected results, by likely cause"
        examples = [
            [f"**{_text(cause.headline)}**", *_example(cause.example.id, explanation(cause.example))]
            + ([_code(cause.example.rerun)] if cause.example.rerun else [])
            for cause in target.causes
        ]
        yield _bullets(["\n  - ".join(lines) for lines in examples])
    if known := known_failures(target.results):
        yield "### Known failures and unsupported cases"
        yield _bullets([f"{count:,} {_text(description)}" for description, count in known])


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
            lines = [_text(f"{change.before.id}: {change.detail}") for change in changes[:MAX_LISTED]]
            yield _bullets(lines, len(changes))


def _bullets(items: Sequence[str], total: int = 0) -> str:
    left_out = max(total, len(items)) - MAX_LISTED
    rest = [f"and {left_out:,} more, in report.html"] if left_out > 0 else []
    return "\n".join(f"- {item}" for item in [*items[:MAX_LISTED], *rest])


def _text(text: str) -> str:
    return html.escape(_MARKUP.sub(r"\\\g<0>", one_line(text)), quote=False)


def _code(text: str) -> str:
    line = one_line(text, limit=2000)
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}"
