"""What a run records about where it ran."""

import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np

from conformance import siblings
from conformance.runs.options import Target
from reports.results import Environment

VERSION = "0.1.0"


def complete(environment: Environment, target: Target) -> Environment:
    """Add to a backend's own account what is the same for every backend."""
    common = {"paddle-trt-conformance": VERSION, "python": platform.python_version(), "numpy": np.__version__}
    environment.versions = common | environment.versions
    environment.seed = target.seed
    environment.commit = _commit((target.converters or siblings.ROOT / "converters").resolve())
    return environment


def _commit(path: Path) -> str | None:
    def git(*arguments: str) -> str:
        return output_of("git", "-C", str(path if path.is_dir() else path.parent), *arguments)

    # An installed copy may lie inside some other repository, whose commit says nothing about it.
    if not git("ls-files", "--", str(path)) or not (
        commit := git("rev-parse", "--verify", "--quiet", "HEAD")
    ):
        return None
    return commit + ("-dirty" if git("status", "--porcelain", "--", str(path)) else "")


def nvidia_smi(field: str) -> str | None:
    """A fact about the first GPU, or None if there is no driver."""
    return output_of("nvidia-smi", "--id=0", f"--query-gpu={field}", "--format=csv,noheader") or None


def output_of(program: str, *arguments: str) -> str:
    """What a program prints, or nothing if it is absent or fails."""
    if not shutil.which(program):
        return ""
    done = subprocess.run(
        [program, *arguments], capture_output=True, text=True, errors="replace", check=False
    )
    return done.stdout.strip() if done.returncode == 0 else ""
