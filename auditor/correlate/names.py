"""Finds infraIDs in names. The work for one name does not grow with the number of clusters."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from auditor import infraid
from auditor.clouds import get_cloud
from auditor.clouds.naming import ComputedName, Template
from auditor.model import Claim, Evidence, Resource

_WORD = re.compile(r"[a-z0-9]+")
_ANY_ID = "[a-z0-9][a-z0-9-]*"
_SHOWN = 120


def texts_of(resource: Resource) -> tuple[str, ...]:
    return (resource.name or resource.id, *resource.mentions)


class Prefixes:
    """Which clusters have a prefix that a text starts with."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._ids: dict[str, list[str]] = defaultdict(list)
        for prefix, infra_id in sorted(pairs):
            if prefix:
                self._ids[prefix].append(infra_id)
        self._lengths = sorted({len(prefix) for prefix in self._ids}, reverse=True)

    def longest(self, text: str) -> list[str]:
        return next((self._ids[text[:length]] for length in self._lengths if text[:length] in self._ids), [])


class NameReader:
    def __init__(self, confirmed: Collection[str], remembered: Iterable[str], resources: Iterable[Resource]) -> None:
        """`confirmed` are the IDs that a marker or a source has spelt out; `remembered` are those in the history."""
        self._confirmed = confirmed
        # An ID with no random suffix could be any word, so it claims only what fits a template.
        self._whole = {infra_id for infra_id in confirmed if infraid.stem(infra_id)}
        self._lengths_by_suffix: dict[str, set[int]] = defaultdict(set)
        for infra_id in self._whole:
            self._lengths_by_suffix[infra_id[-5:]].add(len(infra_id))
        self._computed: dict[ComputedName, Prefixes] = {}
        # A hash that fits is no accident, however its ID became known.
        templated = (
            found for one in resources for text in texts_of(one) for found in self._templated(one, text.lower())
        )
        self._hashable = self._whole | {infra_id for infra_id in {*remembered, *templated} if infraid.stem(infra_id)}

    def claims(self, resource: Resource) -> list[Claim]:
        found: dict[str, Claim] = {}
        for text in texts_of(resource):
            lower = text.lower()
            whole = self.whole_ids(lower)
            for infra_id in whole:
                found.setdefault(infra_id, _claim(resource, infra_id, text, "holds the infraID"))
            for infra_id in self._templated(resource, lower):
                # In "<infraID>-extra-worker-role" the template's ID is no other cluster.
                if not whole or infraid.stem(infra_id):
                    found.setdefault(infra_id, _claim(resource, infra_id, text, "is the installer's, for this infraID"))
        for claim in self.computed(resource, Evidence.NAME):
            found.setdefault(claim.infra_id, claim)
        return list(found.values())

    def whole_ids(self, text: str) -> list[str]:
        """The IDs that stand between delimiters, less those inside a longer one."""
        spans = []
        for word in _WORD.finditer(text):
            for length in self._lengths_by_suffix.get(word[0], ()):
                start, end = word.end() - length, word.end()
                if start >= 0 and text[start:end] in self._whole and not text[start - 1 : start].isalnum():
                    spans.append((start, end))
        outer = [a for a in spans if not any(b != a and b[0] <= a[0] and a[1] <= b[1] for b in spans)]
        return [text[start:end] for start, end in sorted(outer)]

    def computed(self, resource: Resource, evidence: Evidence) -> Iterator[Claim]:
        for computed in get_cloud(resource.cloud).computed_names:
            if computed.evidence is evidence and resource.kind in computed.kinds:
                if computed not in self._computed:
                    self._computed[computed] = Prefixes((computed.prefix(one).lower(), one) for one in self._hashable)
                name = texts_of(resource)[0]
                for infra_id in self._computed[computed].longest(name.lower()):
                    yield _claim(resource, infra_id, name, f"holds {computed.description}", evidence)

    def _templated(self, resource: Resource, text: str) -> Iterator[str]:
        for template, pattern in _templates(resource.cloud, resource.kind):
            if match := pattern.fullmatch(text):
                infra_id = match["id"]
                if template.legacy or infraid.stem(infra_id) or infra_id in self._confirmed:
                    yield infra_id


class ClusterNames:
    """Weak evidence: a name that starts with a cluster's name, which its retests share."""

    def __init__(self, infra_ids: Iterable[str]) -> None:
        self._prefixes = Prefixes((f"{infraid.stem(one)}-", one) for one in infra_ids if infraid.stem(one))

    def claims(self, resource: Resource) -> list[Claim]:
        name = texts_of(resource)[0]
        dashed = re.sub(r"[._]", "-", name.lower()) + "-"
        found = self._prefixes.longest(dashed)
        return [_claim(resource, one, name, "holds only the cluster's name", Evidence.WEAK) for one in found]


@cache
def _templates(cloud: str, kind: str) -> list[tuple[Template, re.Pattern[str]]]:
    slot, templates = f"(?P<id>{_ANY_ID})", get_cloud(cloud).templates
    return [(one, re.compile(one.pattern.replace("{id}", slot))) for one in templates if one.kind == kind]


def _claim(resource: Resource, infra_id: str, text: str, how: str, evidence: Evidence = Evidence.NAME) -> Claim:
    field = "name" if text == texts_of(resource)[0] else "field"
    shown = text if len(text) <= _SHOWN else f"{text[:_SHOWN]}…"
    return Claim(infra_id, evidence, (resource.label, f"{field} '{shown}' {how}"))
