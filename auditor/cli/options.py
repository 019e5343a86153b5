"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_CONFIG = Path("config.yaml")

ConfigOption = Annotated[Path, typer.Option("--config", "-c", metavar="FILE", help="The config file.")]
OutOption = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Where the files go. Default: a dated folder under reports/."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Delete without asking.")]
FailOption = Annotated[bool, typer.Option("--fail-on-leaks", help="Exit with 3 when leaks are found.")]
ShardOption = Annotated[str | None, typer.Option(metavar="I/N", help="Only share I (from 0) of N of the accounts.")]
FromOption = Annotated[
    Path | None, typer.Option("--from", metavar="INVENTORY", help="Use a saved inventory, and call no cloud.")
]
