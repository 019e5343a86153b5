"""The shape of a rules file."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, WithJsonSchema, model_validator

from auditor.clouds import all_clouds, cloud_names, get_cloud
from auditor.clouds.base import Role
from auditor.config.values import OneOrMore, Section, parse_duration
from auditor.errors import suggestion
from auditor.model import Action, Evidence

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the packs inside the package; a checkout has them at its top.
PACKS = _PACKAGE / "packs" if (_PACKAGE / "packs").is_dir() else _PACKAGE.parent / "rules"


def pack_names() -> list[str]:
    return sorted(path.stem for path in PACKS.glob("*.yaml"))


class Bound(NamedTuple):
    """At least `limit`, or with `below` less than it. Durations are in seconds."""

    limit: float
    below: bool = False

    def admits(self, value: float) -> bool:
        return value < self.limit if self.below else value >= self.limit


def _split_bound(value: Any) -> tuple[str, bool]:
    text = str(value).strip()
    return re.sub(r"^(>=?|<) *", "", text), text.startswith("<")


def _time_bound(value: Any) -> Bound:
    text, below = _split_bound(value)
    return Bound(parse_duration(text) / timedelta(seconds=1), below)


def _cost_bound(value: Any) -> Bound:
    text, below = _split_bound(value)
    if not re.fullmatch(r"\d+(\.\d+)?", text):
        raise ValueError(f"'{value}' is not a cost; write USD a month, such as 10 (at least) or \"<10\"")
    return Bound(float(text), below)


def known_cloud(name: str) -> str:
    if name not in cloud_names():
        raise ValueError(f"unknown cloud '{name}'{suggestion(name, cloud_names())}")
    return name


def _known_kind(name: str) -> str:
    if not any(name in get_cloud(cloud).kind for cloud in cloud_names()):
        raise ValueError(f"unknown kind '{name}'{suggestion(name, (k for c in all_clouds() for k in c.kind))}")
    return name


def _tag_value(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


TimeBound = Annotated[Bound, PlainValidator(_time_bound), WithJsonSchema({"type": "string"})]
CostBound = Annotated[Bound, PlainValidator(_cost_bound), WithJsonSchema({"type": ["string", "number"]})]
Glob = Annotated[str, Field(min_length=1)]


class Match(Section):
    """Every key has to fit; in a list, any one item. Globs ignore letter case."""

    cloud: OneOrMore[Annotated[str, AfterValidator(known_cloud)]] = ()
    account: OneOrMore[Glob] = Field((), description="Its name or id.")
    region: OneOrMore[Glob] = ()
    kind: OneOrMore[Annotated[str, AfterValidator(_known_kind)]] = ()
    role: OneOrMore[Role] = ()
    id: OneOrMore[Glob] = ()
    name: OneOrMore[Glob] = ()
    tags: dict[Glob, OneOrMore[Annotated[str, BeforeValidator(_tag_value)]]] = Field({}, description="Key to value.")
    until_tag: OneOrMore[Glob] = Field((), description="Such a tag holds a date still ahead, or an unreadable one.")
    age: TimeBound | None = Field(None, description='At least this old; "<7d" is younger.')
    idle: TimeBound | None = Field(None, description="Seen detached or dangling for at least this long.")
    cost: CostBound | None = Field(None, description='At least this many USD a month; "<10" is less.')
    infra_id: OneOrMore[Glob] = ()
    cluster: OneOrMore[Literal["alive", "unknown", "suspect", "dead", "none"]] = Field((), description="The verdict.")
    evidence: OneOrMore[Evidence] = ()
    any: tuple["Match", ...] = ()
    not_: "Match | None" = Field(None, alias="not")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("an empty match would fit everything; say what it should fit")
        for name in sorted(self.model_fields_set):
            if getattr(self, name) in (None, (), {}) or (name == "tags" and () in self.tags.values()):
                raise ValueError(f"'{name.rstrip('_')}' is empty; give it a value or remove it")
        if self.cloud:
            for kind in self.kind:
                if not any(kind in get_cloud(cloud).kind for cloud in self.cloud):
                    known = (name for cloud in self.cloud for name in get_cloud(cloud).kind)
                    raise ValueError(f"{', '.join(self.cloud)} has no kind '{kind}'{suggestion(kind, known)}")
        return self


class Rule(Section):
    name: str = Field(min_length=1)
    description: str = ""
    action: Action
    scope: Literal["resource", "cluster"] = "resource"
    match: Match

    @model_validator(mode="after")
    def _bounds_the_unowned(self) -> Self:
        if self.action is Action.DELETE:
            match = self.match
            if "none" in match.cluster and not (match.kind and match.age and not match.age.below):
                raise ValueError("a delete rule with 'cluster: none' has to name a 'kind' and a least 'age'")
            if any("none" in branch.cluster for branch in match.any):
                raise ValueError("in a delete rule, 'cluster: none' belongs beside 'any', not inside it")
        return self


class RulesFile(Section):
    rules: tuple[Rule, ...] = Field(min_length=1)
