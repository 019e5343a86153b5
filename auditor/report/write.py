"""Writes a run's reports."""

import html

import pandas as pd

from auditor.cost import PriceBook
from auditor.files import replacing
from auditor.model import Run
from auditor.store.ledger import Past

COLUMNS = "cloud account region kind id name infra_id verdict evidence action rule reason created monthly_usd outcome"


def write_reports(run: Run, prices: PriceBook, past: Past) -> None:
    rows = [
        (
            *(r.cloud, r.account, r.region, r.kind, r.id, r.name, e.infra_id, e.verdict, e.attribution.evidence),
            *(e.action, e.rule, e.reason, r.created, e.monthly_usd),
            run.outcomes[r.key].status if r.key in run.outcomes else "",
        )
        for e in run.plan.entries
        for r in [e.resource]
    ]
    leaks = pd.DataFrame(rows, columns=COLUMNS.split())
    clusters = pd.DataFrame(
        [(v.infra_id, v.state, v.reason) for v in run.plan.verdicts], columns=["infra_id", "verdict", "reason"]
    )
    for name, frame in (("leaks.csv", leaks), ("clusters.csv", clusters)):
        with replacing(run.out / name) as path:
            frame.to_csv(path, index=False, encoding="utf-8-sig")
    lines = [f"{gap.cause} {gap.remedy}" for gap in run.inventory.gaps] + [problem.text for problem in run.problems]
    with replacing(run.out / "report.html") as path:
        path.write_text("".join(f"<p>{html.escape(line)}</p>" for line in lines) + leaks.to_html(), encoding="utf-8")
