"""`audit`, `collect` and `apply`."""

import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from auditor.cli.options import (
    DEFAULT_CONFIG,
    ConfigOption,
    FailOption,
    FromOption,
    JsonOption,
    OutOption,
    ShardOption,
    YesOption,
)
from auditor.cli.output import Bars, count, say, say_json, stopping_on_signals
from auditor.errors import InputError
from auditor.runtime import Runtime

if TYPE_CHECKING:
    from auditor.config.loading import Config
    from auditor.model import Run

INCOMPLETE, LEAKS_FOUND = 1, 3


def audit(
    config: ConfigOption = DEFAULT_CONFIG,
    out: OutOption = None,
    from_inventory: FromOption = None,
    shard: ShardOption = None,
    fail_on_leaks: FailOption = False,
    as_json: JsonOption = False,
) -> None:
    """Find leaks and write the reports. Never writes to a cloud."""
    from auditor import pipeline

    def start(loaded: "Config", bars: Bars, **common: Any) -> "Run":
        return pipeline.audit(loaded, out, from_inventory=from_inventory, shard=shard, **common)

    _run(config, start, as_json, fail_on_leaks)


def collect(
    config: ConfigOption = DEFAULT_CONFIG,
    out: OutOption = None,
    yes: YesOption = False,
    cluster: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Only these infraIDs; may repeat.")] = None,
    oldest: Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the N oldest clusters.")] = None,
    shard: ShardOption = None,
    fail_on_leaks: FailOption = False,
    as_json: JsonOption = False,
) -> None:
    """Audit, write the reports, then delete what the rules and guards allow."""
    from auditor import pipeline

    def start(loaded: "Config", bars: Bars, **common: Any) -> "Run":
        confirm = _confirmation(yes, bars)
        return pipeline.collect(
            loaded, out, clusters=cluster or (), oldest=oldest, shard=shard, confirm=confirm, **common
        )

    _run(config, start, as_json, fail_on_leaks)


def apply(
    plan: Annotated[Path, typer.Argument(help="A plan.json from an earlier run.")],
    config: ConfigOption = DEFAULT_CONFIG,
    out: OutOption = None,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Delete what a saved plan lists, as far as it still qualifies."""
    from auditor import pipeline

    def start(loaded: "Config", bars: Bars, **common: Any) -> "Run":
        return pipeline.apply(plan, loaded, out, confirm=_confirmation(yes, bars), **common)

    _run(config, start, as_json, fail_on_leaks=False)


def _run(path: Path, start: Callable[..., "Run"], as_json: bool, fail_on_leaks: bool) -> None:
    from auditor.cli.summary import summary_json, summary_lines
    from auditor.config.loading import load_config

    config, runtime, bars = load_config(path), Runtime(), Bars()
    try:
        with stopping_on_signals(runtime):
            run = start(config, bars, runtime=runtime, progress=bars)
    finally:
        bars.close()
    if as_json:
        say_json(summary_json(run))
    else:
        say(*summary_lines(run))
    if not run.complete:
        raise typer.Exit(INCOMPLETE)
    if fail_on_leaks and run.plan.entries:
        raise typer.Exit(LEAKS_FOUND)


def _confirmation(yes: bool, bars: Bars) -> Callable[["Run"], bool] | None:
    if yes:
        return None
    if not sys.stdin.isatty():
        raise InputError("there is no terminal to ask on; pass --yes to delete, or use `audit` for a dry run")

    def ask(run: "Run") -> bool:
        from auditor.cli.summary import cluster_table

        bars.close()
        deletions = run.plan.deletions
        say(*cluster_table(run, deletions, most=50), f"The whole plan: {run.out / 'report.html'}", error=True)
        markers = f" and remove {count(len(run.plan.unmarks), 'shared marker')}" * bool(run.plan.unmarks)
        stop = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return typer.confirm(f"Delete {count(len(deletions), 'resource')}{markers}?", err=True)
        except typer.Abort:
            return False
        finally:
            signal.signal(signal.SIGINT, stop)

    return ask
