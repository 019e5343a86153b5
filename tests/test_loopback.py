"""The guard is shown the event that a connection would raise; no socket is opened."""

import subprocess
import sys

import pytest

from auditor.loopback import OutsideSocketError


@pytest.mark.parametrize(
    "event", [("socket.connect", None, ("192.0.2.1", 443)), ("socket.getaddrinfo", "example.invalid", 443, 0, 0, 0)]
)
def test_other_sockets_are_refused_here_and_in_child_processes(event):
    with pytest.raises(OutsideSocketError):
        sys.audit(*event)
    child = subprocess.run([sys.executable, "-c", f"import sys; sys.audit(*{event!r})"], capture_output=True, text=True)
    assert "OutsideSocketError" in child.stderr
