"""`explain`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from auditor.cli.options import DEFAULT_CONFIG, ConfigOption, FromOption, JsonOption
from auditor.cli.output import Bars, columns, count, say, say_json
from auditor.errors import AuditorError, suggestion
from auditor.runtime import Runtime

if TYPE_CHECKING:
    from auditor.explain import Explanation
    from auditor.model import Decision, Verdict


def explain(
    name: Annotated[str, typer.Argument(metavar="ID", help="An infraID, or a resource's id or name.")],
    config: ConfigOption = DEFAULT_CONFIG,
    from_inventory: FromOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the evidence, verdict, rule and guard for a resource or a cluster."""
    from auditor.config.loading import load_config
    from auditor.explain import explain
    from auditor.saved.plan import describe_decision

    bars = Bars()
    try:
        found = explain(name, load_config(config), from_inventory, Runtime(), bars)
    finally:
        bars.close()
    if not (found.decisions or found.events):
        hidden = f" (the scan has {count(len(found.gaps), 'gap')}: {found.gaps[0].cause})" if found.gaps else ""
        raise AuditorError(f"no resource or cluster is called '{name}'{hidden}{suggestion(name, found.known)}")
    if as_json:
        resources = [describe_decision(decision, {}) for decision in found.decisions]
        say_json({"resources": resources, "clusters": found.verdicts, "journal": found.events, "gaps": found.gaps})
    else:
        say(*_lines(found))


def _lines(found: "Explanation") -> Iterator[str]:
    from auditor.values import show_time

    if found.cluster:
        yield from _cluster(found.cluster, found.decisions)
    else:
        for decision in found.decisions:
            yield from _resource(decision, {verdict.infra_id: verdict for verdict in found.verdicts})
    if found.events:
        yield "Journal:" if found.decisions else "It is no longer there. Journal:"
        for event in found.events:
            yield f"  {show_time(event.at)}  {event.event} {event.kind} {event.id} in {event.account}: {event.detail}"
            if not found.cluster and event.evidence:
                yield f"    rule {event.rule or 'none'}; evidence {event.evidence}"
    if found.gaps:
        yield f"The scan has {count(len(found.gaps), 'gap')}; `audit` lists them."


def _cluster(verdict: "Verdict", decisions: tuple["Decision", ...]) -> Iterator[str]:
    from auditor.cli.summary import cost

    yield f"Cluster {verdict.infra_id} in {', '.join(verdict.accounts)}"
    rows = [("verdict", f"{verdict.state}{', overdue' * verdict.overdue}: {verdict.reason}"), ("next", verdict.advice)]
    rows.append(("resources", f"{len(decisions):,}: {cost(decisions)}"))
    yield from columns((row for row in rows if row[1]), "  ")
    table = [("action", "kind", "id", "evidence", "rule", "reason")]
    for one in decisions:
        reason = f"guard {one.guard}: {one.reason}" if one.guard else one.reason
        evidence = next((c.evidence for c in one.attribution.claims if c.infra_id == verdict.infra_id), "shared")
        table.append((one.action, one.resource.kind, one.resource.id, evidence, one.rule or "-", reason))
    yield from ("", *columns(table, "  "))


def _resource(decision: "Decision", verdicts: dict[str, "Verdict"]) -> Iterator[str]:
    from auditor.cli.summary import cost

    resource, attribution = decision.resource, decision.attribution
    named = f" ({resource.name})" if resource.name not in ("", resource.id) else ""
    yield f"{resource.label}{named} in {resource.account}, {resource.region}"
    rows = [("evidence", f"{one.evidence}, for {one.infra_id}: {' -> '.join(one.chain)}") for one in attribution.claims]
    rows = rows or [("evidence", "none: no cluster owns it")]
    rows += [("shared with", infra_id) for infra_id in attribution.shared_with]
    rows += [("verdict", f"{one} is {verdicts[one].state}: {verdicts[one].reason}") for one in attribution.clusters]
    rows += [("rule", decision.rule or "none fits"), ("guard", decision.guard or "none holds it")]
    rows += [("action", f"{decision.action}: {decision.reason}"), ("cost", cost([decision]))]
    yield from columns(rows, "  ")
