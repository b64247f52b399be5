"""The options of a run, declared once for the command line and for pytest."""

import dataclasses
import inspect
import shlex
import typing
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from conformance.backends.traits import TRAITS, Traits, default_backend, those_with
from conformance.routes.traits import ROUTES, RouteTraits
from reports.errors import UsageError
from reports.results import BUILT_IN_ROUTE

BACKENDS = tuple(TRAITS)
INPUT_PATHS = ("route_source", "converters", "cases", "model", "expectations", "shard_costs")
"""Both parsers would keep the last of several, and drop the others unsaid. So they gather them all."""
Group = typing.TypeVar("Group", "Target", "Scope")


def _option(default: Any, help: str, metavar: str | None = None) -> Any:
    return field(default=default, metadata={"help": help, "metavar": metavar})


def _repeated(help: str, metavar: str) -> Any:
    """A worker keeps its backend by target, and a list has no hash."""
    return field(default=None, hash=False, metadata={"help": f"{help} May be repeated.", "metavar": metavar})


@dataclass(frozen=True)
class Target:
    """What is under test, and all else that bears on a case's result."""

    backend: str = _option(
        "", f"One of {', '.join(BACKENDS)}. Default: tensorrt where it is installed, else sim.", "NAME"
    )
    route: str = _option(BUILT_IN_ROUTE, f"Whose conversion is tested: {', '.join(ROUTES)}.", "NAME")
    route_source: Path | None = _option(
        None,
        "For paddle3: a wheel, a checkout of Paddle or its tensorrt folder. Default: the installed one.",
        "PATH",
    )
    route_option: list[str] | None = _repeated(
        "For paddle2onnx: an argument of its export, such as opset_version=17.", "NAME=VALUE"
    )
    converters: Path | None = _option(
        None, "A file or folder of converters and references, which replace or add by op.", "PATH"
    )
    cases: Path | None = _option(None, "A JSON Lines file of cases, in place of the built-in matrix.", "FILE")
    model: Path | None = _option(
        None, "A saved Paddle model or its folder, whose ops become the cases.", "PATH"
    )
    shape: list[str] | None = _repeated(
        "The usual size of one input of --model, or its smallest, usual and largest.",
        "NAME=1x3x224x224[:...:...]",
    )
    input: list[str] | None = _repeated("Real data for one input of --model.", "NAME=FILE.npy")
    whole: bool = _option(False, "Also run --model as one engine.")
    seed: int = _option(0, "Seeds the data of the built-in matrix, or of a model's cases.")
    tactic_sources: str | None = _option(
        None, "TensorRT's tactic sources, separated by commas, or 'none'. Default: TensorRT's.", "NAMES"
    )
    tf32: bool = _option(False, "Leave TF32 on, as TensorRT does.")
    optimization_level: int | None = _option(
        None,
        "The builder's, from 0 to 5, for all engines. Default: TensorRT's, or 0 for the matrix's small ones.",
    )
    no_cache: bool = _option(False, "Start with no cached plans or timings, and keep none.")
    case_timeout: float | None = _option(
        None, "Seconds that a case may take, with its engine's build. Default: 120, or 600 on a GPU."
    )

    def __post_init__(self) -> None:
        if not self.backend:
            object.__setattr__(self, "backend", default_backend())
        if self.backend not in BACKENDS:
            raise UsageError(f"unknown backend {self.backend!r}: choose from {', '.join(BACKENDS)}")
        if self.converters and not self.traits.runs_converters and self.traits.tests_converters:
            raise UsageError(
                f"the {self.backend} backend would not run --converters: use {those_with('runs_converters')}"
            )
        self._check_route()
        if self.model and self.cases:
            raise UsageError("--model and --cases each give the cases: choose one")
        for name in ("shape", "input", "whole"):
            if getattr(self, name) and not self.model:
                raise UsageError(f"{flag(name)} is for a --model, and there is none")
        if self.whole and not self.traits.runs_converters:
            raise UsageError(
                f"the {self.backend} backend would not run --whole: use {those_with('runs_converters')}"
            )
        if self.optimization_level not in (None, *range(6)):
            raise UsageError(f"--optimization-level must be from 0 to 5, not {self.optimization_level}")
        if not 0 < self.case_seconds <= 86400:
            raise UsageError(f"--case-timeout must be above 0 and at most a day, not {self.case_timeout}")

    def _check_route(self) -> None:
        if self.route not in ROUTES:
            raise UsageError(f"unknown route {self.route!r}: choose from {', '.join(ROUTES)}")
        if self.route_traits.is_shipped and not self.traits.runs_converters:
            raise UsageError(
                f"the {self.backend} backend would not run --route: use {those_with('runs_converters')}"
            )
        for name, other in ROUTES.items():
            if name != self.route and getattr(self, other.option):
                raise UsageError(f"{flag(other.option)} is for --route {name}, not {self.route}")

    @property
    def traits(self) -> Traits:
        return TRAITS[self.backend]

    @property
    def route_traits(self) -> RouteTraits:
        return ROUTES[self.route]

    @property
    def case_seconds(self) -> float:
        """Builds share the GPU, so with 16 workers one of 10 seconds takes minutes."""
        return (600 if self.traits.needs_gpu else 120) if self.case_timeout is None else self.case_timeout

    @property
    def command(self) -> str:
        return shlex.join(["trtconform", "run", *arguments(self)])


@dataclass(frozen=True)
class Scope:
    """Which cases run, and what becomes of their results."""

    op: list[str] | None = _option(None, "Only this op. May be repeated.", "OP")
    dtype: list[str] | None = _option(
        None, "Only this dtype, such as fp16 or mixed. For --model, its precision. May be repeated.", "DTYPE"
    )
    shard: str | None = _option(None, "Only the I-th of N parts, split by engine. I counts from 1.", "I/N")
    shard_costs: Path | None = _option(
        None, "Earlier results, by whose times the shards are made even and keep most ops whole.", "PATH"
    )
    expectations: Path | None = _option(
        None, "A TOML file of known failures, beside the built-in ones.", "FILE"
    )
    out: Path | None = _option(None, "The folder for results and reports. The command's default is results.")
    resume: bool = _option(False, "Keep what an interrupted run wrote to --out, and run the rest.")
    latency: bool = _option(False, "Then time the model-sized engines that passed.")
    jobs: int | None = _option(
        None, "Worker processes. Default: one per core, up to 16 for each GPU, as memory allows."
    )

    def __post_init__(self) -> None:
        if self.shard_costs and not self.shard:
            raise UsageError("--shard-costs is for a --shard, and there is none")
        if self.jobs is not None and not 1 <= self.jobs <= 256:
            raise UsageError(f"--jobs must be from 1 to 256, not {self.jobs}")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def only_one(flag: str, paths: list[Path] | None) -> Path | None:
    if len(set(paths or ())) > 1:
        raise UsageError(f"{flag} takes one path, and got {' and '.join(map(str, paths or ()))}")
    return paths[0] if paths else None


def from_parsed(group: type[Group], value_of: Callable[[str], Any]) -> Group:
    values = {option.name: value_of(option.name) for option in dataclasses.fields(group)}
    for name in values.keys() & INPUT_PATHS:
        values[name] = only_one(flag(name), values[name])
    return group(**values)


def arguments(options: Target | Scope) -> Iterator[str]:
    """The words that set these options on a command line, in any folder."""
    for option in dataclasses.fields(options):
        value = getattr(options, option.name)
        if value != option.default:
            for each in value if isinstance(value, list) else [value]:
                yield flag(option.name)
                if each is not True:
                    yield _word(option.name, each)


def _word(name: str, value: object) -> str:
    if name == "input":
        slot, _, path = str(value).partition("=")
        return f"{slot}={Path(path).expanduser().absolute()}"
    return str(value.expanduser().absolute() if isinstance(value, Path) else value)


def with_option_groups(command: Callable[..., None], hidden: Collection[str] = ()) -> Callable[..., None]:
    """Show Typer each dataclass parameter of a command as that dataclass's options."""
    import typer

    signature = inspect.signature(command)
    groups = {name: kind for name, kind in typing.get_type_hints(command).items() if kind in (Target, Scope)}
    parameters = [each for each in signature.parameters.values() if each.name not in groups]
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    for group in groups.values():
        for option in dataclasses.fields(group):
            parsed = list[Path] | None if option.name in INPUT_PATHS else option.type
            shown = typer.Option(flag(option.name), hidden=option.name in hidden, **option.metadata)
            annotation = Annotated[parsed, shown]  # type: ignore[valid-type]
            kind = inspect.Parameter.KEYWORD_ONLY
            parameters.append(
                inspect.Parameter(option.name, kind, default=option.default, annotation=annotation)
            )

    def flat(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = from_parsed(group, values.pop)
        command(**values)

    flat.__name__, flat.__doc__ = command.__name__, command.__doc__
    flat.__annotations__ = {each.name: each.annotation for each in parameters}
    flat.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return flat
