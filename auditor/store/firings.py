"""When each scheduled job last began, so that a missed run is made up, and by one scheduler only."""

from datetime import datetime

import sqlalchemy as sa

from auditor.store.database import upsert
from auditor.store.schema import firings


def last_firing(engine: sa.Engine, job: str, timetable: str, first: datetime) -> datetime:
    """A job that is new, or whose timetable has changed, has missed nothing before `first`."""
    with engine.begin() as connection:
        query = sa.select(firings.c.at).where(firings.c.job == job, firings.c.timetable == timetable)
        known: datetime | None = connection.scalar(query)
        if known is None:
            upsert(connection, firings, [{"job": job, "timetable": timetable, "at": first}])
    return known or first


def claim_firing(engine: sa.Engine, job: str, last: datetime, now: datetime) -> bool:
    """False if another scheduler has begun the job since `last` was read."""
    with engine.begin() as connection:
        claim = sa.update(firings).where(firings.c.job == job, firings.c.at == last).values(at=now)
        return connection.execute(claim).rowcount == 1
