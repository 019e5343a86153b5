"""The projects that a folder or an organization stands for."""

from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from auditor.clouds.gcp.account import GcpAccount
from auditor.clouds.gcp.paths import Item

if TYPE_CHECKING:
    from auditor.clouds.gcp.session import Session

PERMISSIONS = ("resourcemanager.projects.list", "resourcemanager.folders.list")


def project_accounts(session: Session) -> Iterator[GcpAccount]:
    entry = session.account
    parents = [f"folders/{entry.folder}" if entry.folder else f"organizations/{entry.organization}"]
    while parents:
        parent = parents.pop()
        parents += [folder["name"] for folder in _active(session, "folders", parent)]
        for project in sorted(item["projectId"] for item in _active(session, "projects", parent)):
            if not any(fnmatchcase(project, pattern) for pattern in entry.skip_projects):
                own = {"name": f"{entry.name}:{project}", "id": project}
                yield entry.model_copy(update={**own, "folder": "", "organization": "", "skip_projects": ()})


def _active(session: Session, what: str, parent: str) -> list[Item]:
    client, permission = f"resourcemanager_v3.{what.title()}", f"resourcemanager.{what}.list"
    pages = session.pages(client, f"list_{what}", permission, parent=parent)
    return [item for page in pages for item in page.get(what, ()) if item.get("state") == "ACTIVE"]
