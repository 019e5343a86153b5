"""The liveness table: the first row that fits gives the verdict."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from auditor.config.clusters import ClusterSettings
from auditor.liveness.expiry import Expiry
from auditor.liveness.testimony import Testimony
from auditor.model import State
from auditor.values import show_duration, show_time


@dataclass(frozen=True, slots=True)
class Signs:
    """All that the table asks about one cluster."""

    infra_id: str
    machines: int
    running_since: datetime | None
    newest_member: datetime | None
    expiry: Expiry
    blind: str  # where its machines could not be listed
    elsewhere: str  # why its machines may live where this run does not look
    quiet_since: datetime | None
    collecting_since: datetime | None


class Row(NamedTuple):
    state: State
    basis: str
    reason: str
    advice: str = ""
    due: datetime | None = None
    overdue: bool = False


_DECLARE = "if it is dead, name it in a clusters.dead source"


def first_row(signs: Signs, testimony: Testimony, settings: ClusterSettings, now: datetime) -> Row:
    if source := testimony.alive_by(signs.infra_id):
        return Row(State.ALIVE, "alive-source", f"{source} lists it as alive")
    if failed := testimony.failed:
        reason = f"the alive source {failed.source} failed: {failed.failure}"
        return Row(State.UNKNOWN, "source-failed", reason, "mend that source under clusters.alive")
    if signs.blind:
        return Row(State.UNKNOWN, "blind", f"machines could not be listed in {signs.blind}", "clear that gap")
    if source := testimony.dead_by(signs.infra_id):
        return Row(State.DEAD, "dead-source", f"{source} lists it as dead")
    return _outlived(signs, settings, now) or _running(signs, settings, now) or _quiet(signs, settings, now)


def _outlived(signs: Signs, settings: ClusterSettings, now: datetime) -> Row | None:
    expiry = signs.expiry
    if expiry.unreadable or (expiry.latest and expiry.latest > now):
        return None
    if signs.collecting_since:
        return Row(State.DEAD, "collecting", f"its collection began at {show_time(signs.collecting_since)}")
    if not settings.covers(signs.infra_id):
        return None
    if expiry.latest:
        return Row(State.DEAD, "expired", f"it expired at {show_time(expiry.latest)}") if expiry.certain else None
    if settings.max_age is not None and signs.newest_member and now - signs.newest_member > settings.max_age:
        age, limit = show_duration(now - signs.newest_member), show_duration(settings.max_age)
        return Row(State.DEAD, "max-age", f"its newest member is {age} old, over clusters.max_age ({limit})")
    return None


def _running(signs: Signs, settings: ClusterSettings, now: datetime) -> Row | None:
    if not signs.running_since:
        return None
    count = f"it has {signs.machines} machine{'s' * (signs.machines > 1)}"
    expires = signs.expiry.latest if signs.expiry.latest and signs.expiry.latest > now else None
    if not expires and now - signs.running_since > settings.overdue_after:
        reason = f"{count}, running for {show_duration(now - signs.running_since)}"
        advice = f"{_DECLARE} or set clusters.max_age; if not, name it in a clusters.alive source"
        return Row(State.ALIVE, "machines", reason, advice, overdue=True)
    return Row(State.ALIVE, "machines", count, due=expires if settings.covers(signs.infra_id) else None)


def _quiet(signs: Signs, settings: ClusterSettings, now: datetime) -> Row:
    expiry = signs.expiry
    if not settings.covers(signs.infra_id):
        reason = f"it has no machines, but does not fit clusters.match ({', '.join(settings.match)})"
        return Row(State.UNKNOWN, "no-match", reason, f"widen clusters.match, or {_DECLARE}")
    if expiry.unreadable:
        return Row(State.UNKNOWN, "bad-expiry", expiry.unreadable, f"correct that tag, or {_DECLARE}")
    if expiry.latest and expiry.latest > now:
        reason = f"it has no machines, but expires only at {show_time(expiry.latest)}"
        return Row(State.UNKNOWN, "not-expired", reason, f"wait, or {_DECLARE}", expiry.latest)
    if signs.elsewhere:
        return Row(State.UNKNOWN, "elsewhere", f"its machines may live elsewhere: {signs.elsewhere}", _DECLARE)
    since = signs.quiet_since or now
    quiet, due = f"it has been seen without machines since {show_time(since)}", since + settings.grace
    if now >= due:
        return Row(State.DEAD, "grace-over", quiet)
    advice = f"wait out clusters.grace ({show_duration(settings.grace)}), shorten it, or {_DECLARE}"
    return Row(State.SUSPECT, "in-grace", f"{quiet}, and falls due at {show_time(due)}", advice, due)
