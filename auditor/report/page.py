"""Renders report.html piece by piece, so that memory does not grow with the page."""

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from itertools import accumulate

from markupsafe import Markup

from auditor.causes import CAUSES
from auditor.clouds import get_cloud
from auditor.cost import PriceBook, quota_usage
from auditor.model import Resource, Run
from auditor.report import graph
from auditor.report.attention import tasks
from auditor.report.figures import Slice, slices
from auditor.report.groups import STATUS_LABELS, Group, Row
from auditor.report.overview import Overview
from auditor.report.templating import source_of, templates
from auditor.store.ledger_records import Leak

# Clusters past this many rows are wrapped in <noscript>, which a browser with scripts skips at no cost.
EAGER_ROWS = 1500


def page(run: Run, groups: Sequence[Group], summary: Overview, prices: PriceBook) -> Iterator[str]:
    accounts = {account.name: account for account in run.inventory.accounts}
    leaks = [row.leak for group in groups for row in group.rows]
    quotas = quota_usage(run.inventory, run.plan, [entry.resource.key for entry in run.deleted])
    script = source_of("report.js")
    listed = {group.title for group in groups}

    def console_url(resource: Resource) -> str:
        link = get_cloud(resource.cloud).console_url
        url = link(resource, accounts[resource.account]) if link else ""
        return url if url.startswith(("https://", "http://")) else ""

    return (
        templates()
        .get_template("report.html")
        .generate(
            run=run,
            summary=summary,
            groups=groups,
            anchors={group.title: group.anchor for group in groups},
            eager=sum(rows <= EAGER_ROWS for rows in accumulate(len(group.rows) for group in groups)),
            leaks=leaks,
            tasks=tasks(run, groups, quotas),
            quotas=quotas,
            by_account=slices(leaks, lambda leak: leak.account),
            by_kind=slices(leaks, lambda leak: leak.kind),
            by_cluster=_by_cluster(leaks),
            clusters_of=_by_cluster,
            unpriced=slices(leaks, _unpriced_label),
            others=[verdict for verdict in run.plan.verdicts if verdict.infra_id not in listed],
            price_sources={
                get_cloud(cloud).title: prices.sources(cloud) for cloud in sorted({leak.cloud for leak in leaks})
            },
            graph_of=lambda group: graph.lay_out(graph.shape_of(group.rows)),
            BOX=(graph.BOX_WIDTH, graph.BOX_HEIGHT),
            STATUS_LABELS=STATUS_LABELS,
            console_url=console_url,
            other_tags=_other_tags,
            index_of=_index,
            style=Markup(source_of("report.css")),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


def _by_cluster(leaks: Sequence[Leak]) -> list[Slice]:
    return slices(leaks, lambda leak: leak.group)


def _unpriced_label(leak: Leak) -> str:
    return f"{leak.cloud} {leak.kind}" if leak.monthly_usd is None else ""


def _index(group: Group) -> Markup:
    """What the script searches, filters and sorts a cluster by."""
    due = group.verdict.due if group.verdict else None
    shared: dict[str, int] = {}
    entry = {
        "name": group.title,
        "text": f"{group.title} {group.job} {CAUSES[group.cause].title if group.cause else ''}".lower(),
        "verdict": group.state,
        "cause": group.cause,
        "cost": group.tally.usd,
        "wasted": round(group.wasted_usd, 2),
        "due": due.timestamp() if due else None,
        "rows": [_row_index(row, shared) for row in group.rows],
        "shared": list(shared),
    }
    return Markup(json.dumps(entry, separators=(",", ":")).replace("<", "\\u003c"))


def _row_index(row: Row, shared: dict[str, int]) -> tuple[str, int, str, str, str, float | None, str, str]:
    """Most rows of a cluster have the same place, rule and tags, so that text is kept once, in `shared`."""
    entry, resource = row.entry, row.entry.resource
    tags = " ".join(f"{key}={value}" for key, value in _other_tags(resource))
    common = shared.setdefault(f"{resource.account} {resource.region} {entry.rule} {tags}".lower(), len(shared))
    own = f"{resource.name} {resource.id} {resource.kind}".strip().lower()
    marks = "new" * row.new + "stuck" * bool(row.leak.stuck_on)
    evidence = entry.attribution.evidence or ""
    return own, common, resource.kind, resource.account, row.status, entry.monthly_usd, marks, evidence


def _other_tags(resource: Resource) -> list[tuple[str, str]]:
    """Less the one that its name comes from."""
    return [tag for tag in resource.tags if tag != ("Name", resource.name)]
