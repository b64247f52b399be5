"""Where Paddle's Python converters are read from."""

import importlib.machinery
import importlib.metadata
import importlib.util
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from reports.errors import UsageError

Place = Path | zipfile.Path
FETCH = "pip download --no-deps --only-binary=:all: --platform macosx_11_0_arm64 --python-version 3.11"
"""The wheel for Linux CPUs lacks the folder. It is pure Python, so that of any other wheel will do."""


class Source(NamedTuple):
    folder: Place
    version: str
    """`checkout` for a folder, which keeps its name as it is edited."""

    def files(self) -> list[Place]:
        return sorted(_python_files(self.folder), key=str)


def _python_files(folder: Place) -> Iterator[Place]:
    for each in folder.iterdir():
        yield from _python_files(each) if each.is_dir() else [each] if each.name.endswith(".py") else []


def find(path: Path | None) -> Source:
    if path is None:
        return _installed()
    if not path.exists():
        raise UsageError(f"--route-source {path}: there is no such file or folder")
    places: list[Place] = [
        path.resolve() / each for each in ("", "tensorrt", "paddle/tensorrt", "python/paddle/tensorrt")
    ]
    version = "checkout"
    if zipfile.is_zipfile(path):
        wheel = zipfile.Path(path.resolve())
        places = [wheel / "paddle/tensorrt/"]
        version = next(
            (
                each.name.removesuffix(".dist-info").partition("-")[2]
                for each in wheel.iterdir()
                if each.name.endswith(".dist-info")
            ),
            version,
        )
    for place in places:
        if place.name == "tensorrt" and (place / "converter.py").exists():
            return Source(place, version)
    raise UsageError(f"--route-source {path} holds no paddle/tensorrt/converter.py. {_remedy()}")


def _installed() -> Source:
    spec = importlib.util.find_spec("paddle")
    if (
        spec
        and spec.origin
        and ((folder := Path(spec.origin).with_name("tensorrt")) / "converter.py").exists()
    ):
        return Source(folder, _version())
    raise UsageError(f"no installed Paddle has the folder paddle/tensorrt. {_remedy()}")


def _version() -> str:
    found = (
        each
        for name in ("paddlepaddle-gpu", "paddlepaddle")
        for each in importlib.metadata.distributions(name=name)
    )
    return next((each.version for each in found), "3.3.1")


def _remedy() -> str:
    return f"Give --route-source the wheel that this fetches: {FETCH} paddlepaddle=={_version()}"
