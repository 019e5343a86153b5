"""A GCP entry in the config: one project, or all those under a folder or an organization."""

import re
from typing import Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from auditor.clouds.account import Account

_PROJECT_ID = re.compile(r"([a-z0-9.-]+:)?[a-z][a-z0-9-]{4,28}[a-z0-9]")


class GcpAccount(Account):
    folder: str = Field("", description="In place of `id`: every active project under this folder's number.")
    organization: str = Field("", description="In place of `id`: every active project of this organization's number.")
    skip_projects: tuple[str, ...] = Field((), description="Globs of project ids to leave out of a folder.")
    records_point_here: bool = Field(
        False, description="Every cluster with records in this project's DNS zones runs in a configured project."
    )

    @field_validator("id")
    @classmethod
    def _is_a_project_id(cls, value: str) -> str:
        if value and not _PROJECT_ID.fullmatch(value):
            raise ValueError(f"'{value}' is not a project id, such as my-ci-project; a name or a number will not do")
        return value

    @field_validator("folder", "organization", mode="before")
    @classmethod
    def _is_a_number(cls, value: Any, info: ValidationInfo) -> str:
        number = str(value).strip().removeprefix(f"{info.field_name}s/")
        if number and not re.fullmatch(r"[0-9]{1,25}", number):
            raise ValueError(f"'{value}' is not the {info.field_name}'s number, such as \"123456789012\"")
        return number

    @field_validator("profile")
    @classmethod
    def _has_no_profile(cls, value: str) -> str:
        if value:
            raise ValueError("GCP has no profiles; set GOOGLE_APPLICATION_CREDENTIALS to choose the credentials")
        return value

    @field_validator("endpoint")
    @classmethod
    def _is_a_url(cls, value: str) -> str:
        if value and not re.fullmatch(r"https?://[^/\s@]+(/\S*)?", value):
            raise ValueError("the endpoint must be a URL that starts with https:// or http://, with no user name")
        return value.rstrip("/")

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if sum(map(bool, (self.id, self.folder, self.organization))) > 1:
            raise ValueError("give only one of 'id', 'folder' and 'organization'")
        if self.skip_projects and not self.expands:
            raise ValueError("'skip_projects' needs a 'folder' or an 'organization'")
        return self

    @property
    def expands(self) -> bool:
        return bool(self.folder or self.organization)
