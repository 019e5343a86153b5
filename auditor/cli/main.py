"""The `leak-auditor` command."""

import logging
import sys
from typing import Annotated

import typer

from auditor.cli import catalog, explain, runs, setup
from auditor.cli.options import JsonOption
from auditor.cli.output import say, start_logging
from auditor.errors import AuditorError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

for command in (
    setup.init,
    setup.check,
    runs.audit,
    runs.collect,
    runs.apply,
    explain.explain,
    catalog.kinds,
    catalog.permissions,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"leak-auditor {version('leak-auditor')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Log more, with tracebacks.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Finds, explains and collects what failed OpenShift teardowns leave in cloud accounts.

    Exit status: 0 done, 1 incomplete, 2 bad usage or config, 3 leaks found (with --fail-on-leaks).
    """
    start_logging(verbose)
    if as_json and context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"as_json": True}}


def main(args: list[str] | None = None) -> None:
    try:
        app(args, prog_name="leak-auditor")
    except AuditorError as error:
        say(f"leak-auditor: {error}", error=True)
        sys.exit(error.exit_status)
    except Exception as error:
        logging.getLogger(__name__).debug("unexpected error", exc_info=True)
        say(f"leak-auditor: unexpected {type(error).__name__}: {error} (--verbose shows where)", error=True)
        sys.exit(1)
