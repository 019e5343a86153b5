"""`init` and `check`: getting a config that works."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from auditor.cli.catalog import cloud_named
from auditor.cli.options import DEFAULT_CONFIG, ConfigOption, JsonOption
from auditor.cli.output import columns, count, say, say_json
from auditor.errors import AuditorError, InputError, StoreError

if TYPE_CHECKING:
    from collections.abc import Iterator

    from auditor.config.loading import Config
    from auditor.config.operations import WebhookSettings

CHECK_SECONDS = 120

STARTER = """\
# `leak-auditor check` tests this file and the credentials. `leak-auditor audit` never deletes.
accounts:
  - name: ci
    cloud: {cloud}
{lines}
    collect: false        # true lets `leak-auditor collect` delete here; it needs the id

clusters:
  match: {match}   # only these infraIDs are ever presumed dead
  grace: 12h              # how long a cluster has to be seen without machines
  # alive: [{{file: live-clusters.txt}}]

rules: [default]          # or tagged-only, for a cautious start; the keep pack always loads
state: state.db           # keep this file between runs: it holds the grace clocks
"""


def init(
    config: ConfigOption = DEFAULT_CONFIG,
    cloud: Annotated[str, typer.Option(help="The account's cloud.")] = "aws",
    account_id: Annotated[str, typer.Option("--id", help="The account or project id.")] = "",
    profile: Annotated[str, typer.Option(help="The SDK's profile, or the entry in clouds.yaml.")] = "",
) -> None:
    """Write a starter config, which only audits."""
    from auditor.config.clusters import ClusterSettings

    chosen = cloud_named(cloud)
    given = {key: json.dumps(value) for key, value in (("id", account_id), ("profile", profile)) if value}
    lines = [f"{key}: {value}" for key, value in given.items()]
    lines += [f'# id: "{chosen.example_id}"   # the credentials must resolve to it'] * (not account_id)
    lines += (line for line in chosen.starter_lines if line.lstrip("# ").partition(":")[0] not in given)
    match = json.dumps(chosen.starter_match or ClusterSettings().match)
    try:
        with config.open("x", encoding="utf-8") as file:
            file.write(STARTER.format(cloud=chosen.name, lines="\n".join(f"    {one}" for one in lines), match=match))
    except OSError as error:
        cause = "it exists already; name another with -c" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"{config}: not written: {cause}") from None
    option = f" -c {config}" * (config != DEFAULT_CONFIG)
    say(f"Wrote {config} for {chosen.title}. Next: `leak-auditor check{option}`, then `leak-auditor audit{option}`.")


def check(
    config: ConfigOption = DEFAULT_CONFIG,
    offline: Annotated[bool, typer.Option("--offline", help="Check the config and rules alone.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Check the config, rules, store, liveness sources and credentials."""
    from auditor.config.loading import load_config

    loaded = load_config(config)
    results = [(True, "config", str(config)), (True, "rules", ", ".join(one.rule.name for one in loaded.rules))]
    if not offline:
        results += _online_checks(loaded)
    if as_json:
        say_json([{"ok": ok, "check": what, "detail": detail} for ok, what, detail in results])
    else:
        say(*columns(("ok" if ok else "FAILED", what, detail) for ok, what, detail in results))
    if not all(ok for ok, _, _ in results):
        raise typer.Exit(1)


def _online_checks(config: "Config") -> "Iterator[tuple[bool, str, str]]":
    from auditor.fleet import resolve_accounts
    from auditor.progress import Progress
    from auditor.runtime import Deadline, Runtime
    from auditor.scan import Scanner
    from auditor.sources import ask_sources

    yield _check_store(config.state)
    if config.settings.webhook:
        yield _check_webhook(config.settings.webhook)
    runtime, clusters = Runtime(), config.settings.clusters
    for answer in ask_sources(clusters.alive, clusters.dead, runtime):
        yield (
            not answer.failure,
            f"{answer.says} {answer.source}",
            answer.failure or count(len(answer.entries), "cluster"),
        )
    deadline = Deadline(runtime, CHECK_SECONDS)
    accounts, problems = resolve_accounts(config.settings.accounts, None, runtime, deadline)
    yield from ((False, f"account {problem.account}", problem.text) for problem in problems)
    for name, connection in Scanner(accounts, runtime, deadline, Progress()).connections.items():
        view, faults = connection.view, "; ".join(f"{gap.cause} -> {gap.remedy}" for gap in connection.gaps)
        mode = "collects" if view.collect else "audit only"
        fine = f"{view.cloud} {view.id}, {count(len(view.regions), 'region')}, {mode}"
        yield not faults, f"account {name}", faults or fine


def _check_webhook(settings: "WebhookSettings") -> tuple[bool, str, str]:
    from auditor.signals.webhook import webhook_url

    try:
        webhook_url(settings)
    except AuditorError as error:
        return False, "webhook", str(error)
    return True, "webhook", "its URL is set; nothing was sent"


def _check_store(state: Path | str) -> tuple[bool, str, str]:
    from auditor.store.database import open_store

    if isinstance(state, Path) and not state.exists():
        return True, "store", f"{state} will be made by the first run"
    try:
        with open_store(state) as store:
            return True, "store", store.name
    except StoreError as error:
        return False, "store", str(error)
