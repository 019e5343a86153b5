"""The few things that a failed call can mean. Each cloud translates its SDK's errors into these."""

import logging

log = logging.getLogger(__name__)


class CloudError(Exception):
    """A failure that trying again will not mend. The text reaches reports: keep credentials out of it."""


class Gone(CloudError):
    """Not found."""


class InUse(CloudError):
    """Held by something, or in a state that will pass. `blockers` are ids or aliases, where the cloud names them."""

    def __init__(self, message: str, blockers: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.blockers = blockers


class Throttled(CloudError):
    pass


class Unavailable(CloudError):
    """No answer, or a server error."""


class Denied(CloudError):
    def __init__(self, message: str, permission: str = "") -> None:
        super().__init__(message)
        self.permission = permission


class NotOffered(CloudError):
    """The service does not exist here, so it holds nothing. Not a gap."""


class OutOfTime(CloudError):
    """The deadline passed, or the run was asked to stop."""


class WriteRefused(CloudError):
    """A write was attempted outside a planned, journalled step."""


def as_cloud_error(error: Exception) -> CloudError:
    """A reply that nobody foresaw fails one listing or one step, not the run."""
    if isinstance(error, CloudError):
        return error
    log.debug("unexpected error", exc_info=error)
    return CloudError(f"unexpected {type(error).__name__}: {str(error)[:300]}")
