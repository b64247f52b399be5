"""Loads users' converters by path, with the references of their own ops."""

import contextlib
import importlib
import inspect
import sys
import traceback
from pathlib import Path
from types import ModuleType

from conformance import siblings
from conformance.backends.base import Backend
from conformance.cases import casefile
from conformance.cases.case import Case
from conformance.execution.runner import Runner
from conformance.execution.supervisor import Died
from conformance.judging.verdict import described
from conformance.runs.options import Target
from converters.registry import Converter, collecting
from reference.catalogue import catalogue
from reports.errors import UsageError


def source_of(function: Converter) -> str:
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


def load(path: Path) -> dict[str, Converter]:
    files = [file.resolve() for file in source_files(path)]
    folder = path.resolve() if path.is_dir() else files[0].parent
    # A folder with the name of one of our packages takes that name while it loads, for its own imports.
    is_namesake = folder.name in siblings.NAMES and folder.parent != siblings.ROOT
    package = ModuleType(folder.name if is_namesake else "_users_converters")
    package.__path__ = [str(folder)]
    sys.path += [str(folder), str(folder.parent)]
    # Python's bytecode cache misses an edit within the same second, and would run the old converter.
    sys.dont_write_bytecode = True
    built_in_ops = set(catalogue())  # They come first, so that none can be replaced.
    with collecting() as registered:
        ours = siblings.evict(package.__name__)
        sys.modules[package.__name__] = package
        for file in sorted(files, key=lambda file: file.name != "__init__.py"):
            _import(file, folder, package)
        sys.modules.update(ours)
    if is_namesake:
        sys.modules[folder.name].__path__.append(str(folder))
    found = _by_op(registered, path)
    # Its cases would be `unsupported`, which does not fail a run of a case file.
    if idle := sorted(catalogue().keys() - built_in_ops - found.keys()):
        raise UsageError(f'{path} has a reference for {idle[0]}, and no @converter("{idle[0]}")')
    return found


def read_cases(path: Path, target: Target) -> list[Case]:
    """A line is read by its op's signature. That of a user's op is known only in a worker, which may die."""
    if not target.converters:
        return casefile.read(path)
    with contextlib.suppress(UsageError):  # The worker says it again, unless the signature puts it right.
        cases = casefile.read(path)
        if all(case.engine.op in catalogue() for case in cases):
            return cases
    with contextlib.closing(Runner(target, jobs=1)) as runner:
        runner.environment()
        try:
            return runner.call(_read_cases, path)
        except Died as death:
            raise UsageError(f"{path} cannot be read with {target.converters}: {death}") from death


def _read_cases(backend: Backend, path: Path) -> list[Case]:
    return casefile.read(path)


def _import(file: Path, folder: Path, package: ModuleType) -> None:
    parts = [part for part in file.relative_to(folder).with_suffix("").parts if part != "__init__"]
    name = ".".join([package.__name__, *parts])
    try:
        if parts and not any("." in part for part in parts):
            importlib.import_module(name)
        else:
            module = ModuleType(name) if parts else package
            module.__file__, module.__package__ = str(file), package.__name__
            sys.modules[name] = module
            exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except BaseException as error:
        frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename == str(file)]
        line = f", line {frames[-1].lineno}" if frames else ""
        raise UsageError(f"{file}{line}: cannot be imported: {described(error)}") from error


def _by_op(registered: list[tuple[str, Converter]], path: Path) -> dict[str, Converter]:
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
    if not found:
        raise UsageError(f'{path} defines no converter: decorate a function with @converter("op")')
    return found
