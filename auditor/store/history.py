"""Loads and saves what runs remember of clusters and resources."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from auditor.model import Claim, ClusterRecord, Evidence, History, Keep, ResourceRecord
from auditor.store import schema
from auditor.store.database import upsert


def load_history(engine: sa.Engine, scopes: Collection[str]) -> History:
    """Clusters come from every account, so that a shard knows of machines that another one saw."""
    clusters: dict[str, dict[str, ClusterRecord]] = defaultdict(dict)
    resources: dict[str, dict[str, ResourceRecord]] = defaultdict(dict)
    with engine.connect() as connection:
        for row in connection.execute(sa.select(schema.clusters)).mappings():
            values = dict(row)
            infra_id, scope = values.pop("infra_id"), values.pop("scope")
            clusters[infra_id][scope] = ClusterRecord(**values)
        chosen = sa.select(schema.resources).where(schema.resources.c.scope.in_(scopes))
        for scope, identity, first_seen, idle_since, member_of, proof in connection.execute(chosen):
            resources[scope][identity] = ResourceRecord(
                first_seen, idle_since, tuple(member_of.splitlines()), *(_proof(**proof) if proof else ())
            )
        keeps = tuple(Keep(**row) for row in connection.execute(sa.select(schema.keeps)).mappings())
    return History(dict(resources), dict(clusters), keeps)


def save_history(engine: sa.Engine, before: History, after: History, scopes: Collection[str]) -> None:
    """Writes what changed in `scopes`, all or nothing."""
    clusters = [
        {"scope": scope, "infra_id": infra_id, **{field.name: getattr(record, field.name) for field in fields(record)}}
        for infra_id, records in sorted(after.clusters.items())
        for scope, record in sorted(records.items())
        if scope in scopes and record != before.clusters.get(infra_id, {}).get(scope)
    ]
    table = schema.resources
    forget = sa.delete(table).where(table.c.scope == sa.bindparam("s"), table.c.identity == sa.bindparam("i"))
    with engine.begin() as connection:
        upsert(connection, schema.clusters, clusters)
        for scope in sorted(scopes):
            old, new = before.resources.get(scope, {}), after.resources.get(scope, {})
            changed = sorted(identity for identity, record in new.items() if record != old.get(identity))
            upsert(connection, table, [_row(scope, identity, new[identity]) for identity in changed])
            if gone := [{"s": scope, "i": identity} for identity in sorted(old.keys() - new.keys())]:
                connection.execute(forget, gone)


def mark_collecting(engine: sa.Engine, infra_ids: Collection[str], scopes: Collection[str], now: datetime) -> None:
    table = schema.clusters
    unmarked = (table.c.infra_id.in_(infra_ids), table.c.scope.in_(scopes), table.c.collecting_since.is_(None))
    with engine.begin() as connection:
        connection.execute(sa.update(table).where(*unmarked).values(collecting_since=now))


def _proof(
    infra_id: str, evidence: str, chain: list[str], marks: str, targets: list[str]
) -> tuple[Claim, str, tuple[str, ...]]:
    return Claim(infra_id, Evidence(evidence), tuple(chain)), marks, tuple(targets)


def _row(scope: str, identity: str, record: ResourceRecord) -> dict[str, Any]:
    return {
        "scope": scope,
        "identity": identity,
        "first_seen": record.first_seen,
        "idle_since": record.idle_since,
        "member_of": "\n".join(record.member_of),
        "proof": record.claim and {**asdict(record.claim), "marks": record.marks, "targets": record.targets},
    }
