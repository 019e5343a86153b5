"""`history`: past runs, and what became of a resource or a cluster."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from auditor.cli.options import DEFAULT_CONFIG, ConfigOption, JsonOption
from auditor.cli.output import columns, count, say, say_json
from auditor.errors import AuditorError

if TYPE_CHECKING:
    from auditor.store.fates import Fate
    from auditor.store.ledger_records import RunRecord


def history(
    name: Annotated[str | None, typer.Argument(metavar="[ID]", help="An infraID, or a resource's id or name.")] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    last: Annotated[int, typer.Option(metavar="N", min=1, help="How many runs to show.")] = 20,
    as_json: JsonOption = False,
) -> None:
    """Show past runs; with an ID, whether it was deleted, when and why."""
    from auditor.config.loading import load_config
    from auditor.store.database import open_store
    from auditor.store.fates import find_fates
    from auditor.store.ledger import first_runs, list_runs

    state = load_config(config).state
    if isinstance(state, Path) and not state.exists():
        raise AuditorError(f"{state}: there is no such store, so no run is on record")
    with open_store(state) as store:
        if name is None:
            runs = list_runs(store.engine)[-last:]
            return say_json(runs) if as_json else say(*_run_lines(runs))
        fates, oldest = find_fates(store.engine, name.strip()), min(first_runs(store.engine).values(), default=None)
    if as_json:
        deleted = any(fate.outcome == "deleted" for fate in fates)
        return say_json({"id": name, "deleted": deleted, "records_since": oldest, "resources": fates})
    if not fates:
        reach = f"The records begin on {oldest:%Y-%m-%d}." if oldest else "No run is on record."
        return say(f"No: nothing called '{name}' is on record as deleted, or as a leak. {reach}")
    return say(*_fate_lines(fates))


def _run_lines(runs: Sequence["RunRecord"]) -> list[str]:
    rows = [
        (
            run.id,
            run.command,
            "unfinished" if run.finished is None else "done" if run.complete else "incomplete",
            *(f"{number:,}" for number in (len(run.accounts), run.totals.leaks, run.totals.deleted, run.totals.stuck)),
            f"{run.totals.monthly_usd:,.2f}",
            run.out,
        )
        for run in runs
    ]
    header = ("run", "command", "result", "accounts", "leaks", "deleted", "stuck", "USD a month", "folder")
    return columns([header, *rows]) if rows else ["No run is on record."]


def _fate_lines(fates: Sequence["Fate"]) -> Iterator[str]:
    from auditor.values import show_time

    outcomes = Counter(fate.outcome for fate in fates)
    answer = "Yes" if outcomes["deleted"] else "Perhaps" if outcomes["unconfirmed"] else "No"
    tally = ", ".join(f"{count(number, 'resource')} {outcome}" for outcome, number in outcomes.items())
    yield f"{answer}: {tally}."
    for fate in fates:
        named = f" ({fate.name})" if fate.name not in ("", fate.id) else ""
        yield from ("", f"{fate.kind} {fate.id}{named} in {fate.account}, {fate.region}")
        rows = [
            (fate.outcome, f"{show_time(fate.at)}, run {fate.run}"),
            ("cluster", fate.infra_id),
            ("why", fate.reason),
            ("rule", fate.rule),
            ("evidence", fate.evidence),
            ("note", fate.detail),
        ]
        yield from columns((row for row in rows if row[1]), "  ")
