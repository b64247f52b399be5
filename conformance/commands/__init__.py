"""One module per command, holding a function of the same name. Heavy imports wait until it is called."""

from typing import Annotated

import typer

Verbose = Annotated[
    bool, typer.Option("--verbose", "-v", help="Print the table of ops, and every reason and note.")
]
