"""The `clusters` section: which clusters may be presumed dead, when, and who knows better."""

from datetime import timedelta

from pydantic import Field, field_validator

from auditor.config.sources import Source
from auditor.values import Duration, OneOrMore, Section, any_glob


class ClusterSettings(Section):
    match: OneOrMore[str] = Field(("ci-op-*", "ci-ln-*"), description="Only these infraIDs are ever presumed dead.")
    grace: Duration = Field(timedelta(hours=12), description="How long without machines before it is dead.")
    max_age: Duration | None = Field(None, description="A cluster with no expiry tag is dead at this age.")
    overdue_after: Duration = Field(timedelta(hours=24), description="A cluster that runs longer is reported.")
    expiry_tags: OneOrMore[str] = Field(("expirationDate",), description="Letter case and punctuation are ignored.")
    alive: tuple[Source, ...] = ()
    dead: tuple[Source, ...] = ()

    @field_validator("dead")
    @classmethod
    def _names_the_dead(cls, sources: tuple[Source, ...]) -> tuple[Source, ...]:
        if not all(source.can_name_the_dead for source in sources):
            raise ValueError("this kind of source lists living clusters; move it to clusters.alive")
        return sources

    def covers(self, infra_id: str) -> bool:
        return any_glob(self.match)(infra_id)
