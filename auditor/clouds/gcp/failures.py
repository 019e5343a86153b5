"""What Google's errors mean."""

import re
from collections.abc import Collection
from typing import Any

from auditor.clouds.errors import CloudError, Denied, Gone, InUse, NotOffered, Throttled, Unavailable
from auditor.clouds.gcp.paths import Item, path_of

_RATE = {"ratelimitexceeded", "userratelimitexceeded"}
_PASSING = {"resourceinusebyanotherresource", "resourcenotready", "resourceoperationrateexceeded"}
_DISABLED = re.compile(r"has not been used in project (\S+) before or it is disabled")
_BLOCKER = re.compile(r"being used by '([^']+)'")
_MISSING = re.compile(r"Required '([\w.]+)' permission")
_LONGEST_MESSAGE = 600


class Conflict(InUse):
    """HTTP 409: a stale etag, or a container that is not empty."""


def from_reply(status: int, body: Any, permission: str, project: Collection[str]) -> CloudError:
    """`project` holds the id and the number of the project that was asked about."""
    error = body.get("error") if isinstance(body, dict) else None
    error = error if isinstance(error, dict) else {}
    message = str(error.get("message") or f"HTTP {status}")[:_LONGEST_MESSAGE]
    reasons = {_plain(entry.get("reason", "")) for entry in (*error.get("errors", ()), *error.get("details", ()))}
    if status == 429 or reasons & _RATE:
        return Throttled(message)
    if status >= 500 or status == 408:
        return Unavailable(message)
    if status == 404:
        return Gone(message)
    if reasons & _PASSING:
        return _in_use(message)
    if status == 409:
        return Conflict(message)
    if status == 403 and (disabled := _DISABLED.search(message)):
        # An API that is off in the credentials' own project says nothing of what this project holds.
        return NotOffered(message) if disabled[1] in project else Denied(message)
    if status == 403 and "locationpolicyviolated" in reasons:
        return NotOffered(message)
    if status == 403:
        return Denied(message, named[1] if (named := _MISSING.search(message)) else permission)
    return CloudError(message)


def from_operation(error: Item) -> CloudError:
    """The `error` of a finished operation, in Compute's form or in that of the other services."""
    entries = error.get("errors") or [error]
    message = "; ".join(str(entry.get("message") or entry.get("code")) for entry in entries)[:_LONGEST_MESSAGE]
    codes = {_plain(str(entry.get("code"))) for entry in entries}
    return _in_use(message) if codes & _PASSING else CloudError(f"the operation failed: {message}")


def _in_use(message: str) -> InUse:
    return InUse(message, tuple(path_of(blocker) or blocker for blocker in _BLOCKER.findall(message)))


def _plain(reason: str) -> str:
    """Replies spell a reason in camel case, operations in capitals."""
    return reason.replace("_", "").lower()
