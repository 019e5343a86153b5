"""An account's entry in the config. A cloud subclasses it to add keys of its own."""

import re
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator


class Account(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    name: str = Field(pattern=r"^[^/]+$", max_length=100, description="What reports and rules call it.")
    cloud: str
    id: str = Field("", description="The account or project id that the credentials must resolve to.")
    profile: str = Field("", description="The SDK's profile.")
    endpoint: str = Field("", description="A URL in place of the cloud's public endpoints.")
    regions: tuple[str, ...] = Field((), description="Default: all enabled. Machines are listed in all regardless.")
    skip_regions: tuple[str, ...] = Field((), description="Not even machines are listed here.")
    skip_kinds: tuple[str, ...] = ()
    collect: bool = Field(False, description="Whether anything may be deleted here.")
    infer: bool = Field(True, description="False where a lack of machines does not show that a cluster is dead.")
    group: str = Field("", description="Accounts that share clusters name one group.")
    rate_share: float = Field(0.5, gt=0, le=1, description="The share of the cloud's rate limits to take.")

    @field_validator("id", mode="before")
    @classmethod
    def _id_is_text(cls, value: Any) -> Any:
        if isinstance(value, int | float):
            raise ValueError("YAML reads an unquoted id as a number and may change its digits; put it in quotes")
        if isinstance(value, str) and re.fullmatch(r"\d[.,]\d+e\+?\d+", value.strip(), re.IGNORECASE):
            raise ValueError(f"'{value}' is a spreadsheet's rounding of the id; copy the id again from the cloud")
        return value

    @model_validator(mode="after")
    def _collecting_needs_an_id(self) -> Self:
        if self.collect and not self.id and not self.expands:
            raise ValueError("'collect: true' needs the account's 'id', so that other credentials are refused")
        return self

    @property
    def expands(self) -> bool:
        """Whether this entry stands for many accounts, which `Cloud.expand` finds."""
        return False
