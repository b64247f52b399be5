"""Loads users' converters by path, with the references and records of their own ops."""

import functools
import importlib
import inspect
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from conformance import siblings
from conformance.execution.containment import contained
from conformance.judging.verdict import described
from conformance.ops import records
from conformance.planning.record import Record
from converters import registry
from converters.registry import Converter
from reference.catalogue import Op, catalogue, collecting
from reports.errors import UsageError


@dataclass(frozen=True)
class Own:
    """What the user's files define, by op."""

    converters: Mapping[str, Converter] = field(default_factory=dict)
    references: Mapping[str, Op] = field(default_factory=dict)
    records: Mapping[str, Record] = field(default_factory=dict)
    replaced: tuple[str, ...] = ()
    """The ops whose reference takes the place of the catalogue's."""


def source_of(function: Callable[..., object]) -> str:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code.co_filename if code else repr(function)


def source_files(path: Path) -> list[Path]:
    """The file itself, or the modules of a folder, less hidden folders and pytest's files."""
    if not path.exists():
        raise UsageError(f"{path}: no such file or folder of converters")
    if path.is_file():
        if path.suffix != ".py":
            raise UsageError(f"{path}: converters must be in a .py file")
        return [path]
    return sorted(
        file
        for file in path.rglob("*.py")
        if not any(part.startswith(".") or part == "site-packages" for part in file.relative_to(path).parts)
        and not file.name.startswith("test_")
        and file.name not in ("conftest.py", "setup.py")
    )


@functools.cache
def load(path: Path | None) -> Own:
    """From here on, this process's catalogue and records hold the user's ops."""
    if path is None:
        return Own()
    with contained(), registry.collecting() as registered, collecting() as references:
        modules = _imported(path)
    converters = _by_op(registered)
    if not (converters or references):
        raise UsageError(f'{path} defines no converter: decorate a function with @converter("op")')
    own = Own(converters, references, _records_in(modules), tuple(references.keys() & catalogue().keys()))
    if orphans := sorted(own.records.keys() - references.keys()):
        raise UsageError(f"{path} has a record for {orphans[0]}, and no @operator for it")
    for op in own.replaced:
        # A record that stays keeps the reference that it was planned with, and so its ids.
        if not references[op].can_stand_for(records()[op].reference):
            del records()[op]
    catalogue().update(references)
    records().update(own.records)
    return own


def _records_in(modules: Iterable[ModuleType]) -> dict[str, Record]:
    found: dict[str, Record] = {}
    for module in modules:
        listed = vars(module).get("RECORDS")
        found |= (
            {each.op: each for each in listed if isinstance(each, Record)} if isinstance(listed, list) else {}
        )
    return found


def _imported(path: Path) -> list[ModuleType]:
    files = [file.resolve() for file in source_files(path)]
    folder = path.resolve() if path.is_dir() else files[0].parent
    # A folder with the name of one of our packages takes that name while it loads, for its own imports.
    is_namesake = folder.name in siblings.NAMES and folder.parent != siblings.ROOT
    package = ModuleType(folder.name if is_namesake else "_users_converters")
    package.__path__ = [str(folder)]
    sys.path += [str(folder), str(folder.parent)]
    # Python's bytecode cache misses an edit within the same second, and would run the old converter.
    sys.dont_write_bytecode = True
    ours = siblings.evict(package.__name__)
    sys.modules[package.__name__] = package
    modules = [
        _import(file, folder, package) for file in sorted(files, key=lambda file: file.name != "__init__.py")
    ]
    sys.modules.update(ours)
    if is_namesake:
        sys.modules[folder.name].__path__.append(str(folder))
    return modules


def _import(file: Path, folder: Path, package: ModuleType) -> ModuleType:
    parts = [part for part in file.relative_to(folder).with_suffix("").parts if part != "__init__"]
    name = ".".join([package.__name__, *parts])
    try:
        if parts and not any("." in part for part in parts):
            return importlib.import_module(name)
        module = ModuleType(name) if parts else package
        module.__file__, module.__package__ = str(file), package.__name__
        sys.modules[name] = module
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except BaseException as error:
        frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename == str(file)]
        line = f", line {frames[-1].lineno}" if frames else ""
        raise UsageError(f"{file}{line}: cannot be imported: {described(error)}") from error
    return module


def _by_op(registered: list[tuple[str, Converter]]) -> dict[str, Converter]:
    found: dict[str, Converter] = {}
    for op, function in registered:
        # One function may register twice, when a sibling imports its module under another name.
        places = {
            f"{getattr(each, '__name__', '')} in {source_of(each)}"
            for each in (function, found.get(op, function))
        }
        if len(places) > 1:
            raise UsageError(f"{op} has two converters: {' and '.join(sorted(places))}")
        found[op] = function
    return found
