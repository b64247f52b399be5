"""The `trtconform` command."""

import functools
import gc
import importlib
import pkgutil
import sys
from collections.abc import Callable
from typing import Any

import typer

from conformance import commands
from reports.errors import UsageError

app = typer.Typer(
    help="Tells whether PaddlePaddle ops convert to TensorRT correctly.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # The boxed help gives every flag a value, as in `--tf32 <bool>`.
)


def _exit_2_on_bad_input(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def guarded(**options: Any) -> None:
        try:
            command(**options)
        except (UsageError, OSError) as error:
            typer.echo(f"error: {error}", err=True)
            raise typer.Exit(2) from error

    return guarded


for _module in pkgutil.iter_modules(commands.__path__):
    _command = getattr(importlib.import_module(f"{commands.__name__}.{_module.name}"), _module.name)
    app.command()(_exit_2_on_bad_input(_command))


def main() -> None:
    gc.set_threshold(100_000)  # A run keeps millions of objects, and each full collection reads them all.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    app(prog_name="trtconform")
