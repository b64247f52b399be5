"""The summary that ends a run."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from reports.gate import Decision
from reports.notes import notes_on, with_subjects
from reports.results import Run
from reports.tally import known_reasons, least_accurate, op_table
from reports.targets import Target, targets_of
from reports.verdict import verdict_on
from reports.wording import counted, error_and_share, explanation, one_line, printable, some_of

ROWS = 20
"""For one target. With the lines that a command or pytest puts round them, that fits a screen of 24."""
ROWS_A_FURTHER_TARGET = 6
ROWS_A_LINE = 2
"""Where room is short. A list of a model's ops could fill half a screen."""
MAX_CAUSES = 20


@dataclass(frozen=True, eq=False)
class Line:
    text: str
    style: str = ""
    topic: object = None
    """Lines of one topic are cut from the last. A line with none is always shown."""
    urgent: bool = False
    """Whether its topic has its turn before the others."""


def print_summary(run: Run, console: Console, verbose: bool = False) -> None:
    _print(targets_of([run]), None, console, verbose)


def print_decision(decision: Decision, console: Console, verbose: bool = False) -> None:
    _print(decision.targets, decision, console, verbose)


def print_line(console: Console, text: str, style: str = "") -> None:
    """As plain text, and unwrapped, so that a command or a case id can be copied."""
    console.print(Text(printable(text), style), soft_wrap=True)


def _print(targets: Sequence[Target], decision: Decision | None, console: Console, verbose: bool) -> None:
    verdict = verdict_on(targets)
    said_by_gate = {each.text for each in decision.findings if each.shuts} if decision else set()
    body = [line for target in targets for line in _of_target(target, verbose)]
    body += _notes(targets, said_by_gate)
    ending = [Line(one_line(problem), "red", "problems", urgent=True) for problem in verdict.problems]
    where = targets[0].label if len(targets) == 1 else counted(len(targets), "target")
    ending.append(Line(one_line(f"{verdict.headline} on {where}"), _style(verdict.good)))
    if decision:
        ending.append(Line(f"{decision.headline}, {decision.basis}", _style(decision.is_open)))
        ending += [Line(f"  {one_line(each)}", "red", "gate", urgent=True) for each in decision.reasons]

    def height(line: Line) -> int:
        return math.ceil(cell_len(line.text) / console.width) if console.is_terminal else 1

    def clipped(line: Line) -> Line:
        if line.topic is None or height(line) <= ROWS_A_LINE:
            return line
        return replace(line, text=set_cell_size(line.text, ROWS_A_LINE * console.width - 3) + "...")

    room = ROWS + ROWS_A_FURTHER_TARGET * (len(targets) - 1)
    if not verdict.good:
        room += sum(height(line) for line in body + ending if line.topic is None)
    cut: set[Line] = set()
    if not verbose and sum(map(height, body + ending)) > room:
        body, ending = list(map(clipped, body)), list(map(clipped, ending))
        cut = _beyond(room, ending + body, height)
    rest = [Line(f"{counted(len(cut), 'more line')} with --verbose", "dim")] if cut else []
    for line in (*body, *rest, *ending):
        if line not in cut:
            print_line(console, line.text, line.style)


def _style(good: bool) -> str:
    return "bold green" if good else "bold red"


def _beyond(room: int, lines: list[Line], height: Callable[[Line], int]) -> set[Line]:
    """The lines that do not fit. Topics take turns at the room, so that a long one crowds out no other."""
    if sum(map(height, lines)) <= room:
        return set()
    topics: dict[object, list[Line]] = {}
    for line in sorted(lines, key=lambda line: not line.urgent):
        topics.setdefault(line.topic, []).append(line)
    room -= sum(map(height, topics.pop(None))) + 1
    cut = set()
    for line in filter(None, itertools.chain.from_iterable(itertools.zip_longest(*topics.values()))):
        if (room := room - height(line)) < 0:
            cut.add(line)
    return cut


def _of_target(target: Target, verbose: bool) -> Iterator[Line]:
    yield Line(one_line(f"Backend: {target.description}"), "bold")
    if verbose and target.results:
        yield from _table(op_table(target.results))
    yield Line(f"  {counted(len({each.op for each in target.results}), 'op')}: {target.tally}")
    nearest = least_accurate(each for each in target.results if each.status == "pass")
    if nearest and nearest.accuracy and nearest.accuracy.share:
        text = f"Least accurate pass: {nearest.id} {error_and_share(nearest.accuracy)}"
        yield Line(f"  {one_line(text)}", topic=(target, "accuracy"))
    for name, reasons in known_reasons(target.results).items():
        style = "yellow" if name == "known wrong" else "dim"
        for known in reasons:
            yield Line(f"  {name.capitalize()}: {one_line(str(known))}", style, (target, name))
    for result in target.results:
        if result.model_ops and result.status != "pass":
            text = f"In the model: {result.status} {result.id}: {some_of(result.model_ops)}"
            yield Line(f"  {one_line(text)}", topic=(target, "model"))
    yield from _causes(target, len(target.causes) if verbose else MAX_CAUSES)


def _table(rows: list[list[str]]) -> Iterator[Line]:
    rows = [[one_line(name), *cells] for name, *cells in rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for number, (name, *cells) in enumerate(rows):
        text = "  ".join([name.ljust(first), *map(str.rjust, cells, widths)])
        yield Line(f"  {text}".rstrip(), "bold" if number in (0, len(rows) - 1) else "")


def _causes(target: Target, most: int) -> Iterator[Line]:
    if target.causes:
        yield Line("Unexpected results, by likely cause", "bold")
    for cause in target.causes[:most]:
        yield Line(f"  {one_line(cause.headline)}", "red")
        example = cause.example
        for text in (f"for example {example.id}", *explanation(example)):
            yield Line(f"    {one_line(text)}")
        if example.rerun:
            yield Line(f"    {example.rerun}", "cyan")
    if len(target.causes) > most:
        yield Line(f"  and {len(target.causes) - most:,} more, in report.html")


def _notes(targets: Sequence[Target], left_out: set[str]) -> Iterator[Line]:
    notes = [
        (target.label, note) for target in targets for note in notes_on(target) if note.text not in left_out
    ]
    topics = {note.text: note.topic or note.text for _, note in notes}
    for text, said in with_subjects(((label, note.text) for label, note in notes), targets).items():
        yield Line(one_line(f"Note: {said}", limit=1000), "yellow", topics[text], urgent=True)
