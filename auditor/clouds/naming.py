"""How a cloud spells ownership, as data for `auditor.correlate`. Matching ignores letter case."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from auditor.model import Evidence


class Meaning(StrEnum):
    OWNED = "owned"
    SHARED = "shared"
    UUID = "uuid"  # the value stands for the infraID that is seen beside it
    HOSTED = "hosted"  # the cluster's control plane runs elsewhere


@dataclass(frozen=True, slots=True)
class Marker:
    """A tag. `{id}` stands for the infraID (or the UUID), in the key or as the value; a value of `*` is any."""

    key: str
    value: str
    meaning: Meaning = Meaning.OWNED


@dataclass(frozen=True, slots=True)
class Template:
    """A name or mention that only the installer and its operators make, so it reveals an infraID by itself.

    `pattern` is a regular expression for the whole lower-case text, with `{id}` in it. The ID has to end in a
    random suffix unless `legacy` says that installers before 4.1, which had none, made this name too.
    """

    kind: str
    pattern: str
    legacy: bool = False


@dataclass(frozen=True, slots=True)
class ComputedName:
    """Names of `kinds` that begin with `prefix(infra_id)`: a hash of the ID is `name`, a cut-down ID is `weak`."""

    kinds: tuple[str, ...]
    prefix: Callable[[str], str]
    evidence: Evidence
    description: str  # "a hash of the infraID"
