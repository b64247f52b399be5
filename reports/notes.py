"""What a target's results do not show. The gate and every report read this one list."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from reports.results import Accuracy, Result
from reports.tally import PARTLY_JUDGED
from reports.targets import Target
from reports.wording import counted, error_and_share, some_of

WITHOUT_CONVERTERS = ("paddle", "reference")
STAND_INS = {"sim": "simulated", "fpga-model": "modelled"}
"""The evidence of these backends, whatever a file claims."""


@dataclass(frozen=True)
class Note:
    text: str
    topic: str = ""
    """Shared by notes that can be many, so that a short summary cuts them before any other."""
    needs: Literal["", "allow_simulated", "allow_filtered", "allow_partly_judged"] = ""
    """The key of the policy without which it shuts the gate."""


def notes_on(target: Target) -> Iterator[Note]:
    environment = target.environment
    if (evidence := STAND_INS.get(environment.backend, environment.evidence)) != "measured":
        yield Note(f"the results are {evidence}, not measured on hardware", needs="allow_simulated")
    if environment.backend in WITHOUT_CONVERTERS:
        yield Note("this backend tests the references, and no converter")
    yield from notes_on_filters(target)
    if len(target.runs) == 1 and (shard := target.runs[0].selection.shard):
        yield Note("only shard {}/{}".format(*shard))
    if partly := target.tally.outcomes[PARTLY_JUDGED]:
        text = f"{counted(partly, 'case')} passed with outputs that were not judged"
        yield Note(text, needs="allow_partly_judged")
    if target.results and not target.tally.outcomes["pass"]:
        yield Note("no case passed")
    yield from _of_route(target)
    yield from _of_users_code(target)
    for doubt in dict.fromkeys(result.wrong_if for result in target.results if result.wrong_if):
        doubted = Counter(result.op for result in target.results if result.wrong_if == doubt)
        cases = f"{counted(doubted.total(), 'case')} of {some_of(sorted(doubted), 8)}"
        yield Note(f"{cases} would fail if {doubt}, which NVIDIA allows", "doubt")
    if unchecked := [each for each in target.results if each.model_ops and each.status == "unsupported"]:
        ops = counted(len({label for each in unchecked for label in each.model_ops}), "op")
        names = some_of(sorted({each.op for each in unchecked}), 20)
        yield Note(f"not shown to convert: {ops} of the model ({names})")
    yield from _of_results(target.results)
    yield from _of_outputs(target.results)


def notes_on_filters(target: Target) -> Iterator[Note]:
    if filters := target.narrowing_filters:
        rest = f" and {len(filters) - 8} more options" if len(filters) > 8 else ""
        yield Note(f"the run is filtered by {' '.join(filters[:8])}{rest}", needs="allow_filtered")


def with_subjects(said: Iterable[tuple[str, str]], targets: Sequence[Target]) -> dict[str, str]:
    """For pairs of a subject and a text: each text once, after its subjects unless those are all targets."""
    subjects = defaultdict(list)
    for subject, text in said:
        subjects[text].append(subject)
    unsaid = ({""}, {target.label for target in targets})
    return {
        text: text if set(names) in unsaid else f"{', '.join(dict.fromkeys(names))}: {text}"
        for text, names in subjects.items()
    }


def _of_route(target: Target) -> Iterator[Note]:
    if found := Counter(result.finding for result in target.results if result.finding):
        cases, faults = counted(found.total(), "case"), counted(len(found), "fault")
        route = target.environment.route
        yield Note(f"this route is not right: {cases} known to be wrong, from {faults} of {route}")
    for title in dict.fromkeys(title for run in target.runs for title in run.mended):
        yield Note(f"mended, since no case shows it now: {title}", "mended")


def _of_users_code(target: Target) -> Iterator[Note]:
    environment, tested = target.environment, {result.op for result in target.results}
    for op, file in environment.converters.items():
        idle = "" if op in tested else ", and no case ran it"
        yield Note(f"the converter for {op} is from {file}{idle}", f"converter{idle}")
    for op in environment.replaced_references:
        file = environment.references.get(op, "your code")
        yield Note(f"the reference for {op} is from {file}, in place of the catalogue's", "reference")
    own = [result for result in target.results if result.invalid and result.mode != "invalid"]
    if rejected := sum(result.status == "pass" for result in own):
        yield Note(
            f"{counted(rejected, 'case')} passed by being rejected as invalid, with no output to check"
        )


def _of_results(results: Sequence[Result]) -> Iterator[Note]:
    """A note that differs between results is given once, with the ops that have it."""
    by_phrase: dict[str, list[tuple[str, Result]]] = defaultdict(list)
    for result in results:
        for note in result.notes:
            by_phrase[note.partition(": ")[0]].append((note, result))
    for phrase, noted in by_phrase.items():
        labels = list(dict.fromkeys(label for _, result in noted for label in result.model_ops))
        if not labels or (len(noted) == len(results) and len({note for note, _ in noted}) == 1):
            yield Note(noted[0][0])
        else:
            yield Note(f"{phrase} for {counted(len(labels), 'op')}: {some_of(labels, 8)}")


def _of_outputs(results: Sequence[Result]) -> Iterator[Note]:
    """The worst case of each output of a whole model, in each precision."""
    errors: dict[tuple[str, str], list[tuple[str, Accuracy]]] = defaultdict(list)
    for result in results:
        for name, accuracy in result.output_errors.items():
            if name.startswith("output"):
                errors[name, result.dtype].append((result.id, accuracy))
    for (name, _), found in errors.items():
        case_id, worst = max(found, key=lambda each: (each[1].share, each[1].max_abs or 0))
        yield Note(f"{case_id}: {name} {error_and_share(worst)}", name)
