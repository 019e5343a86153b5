"""What the liveness sources say about a given infraID."""

import fnmatch
import re
from collections.abc import Sequence

from auditor import infraid
from auditor.model import Answer


class Testimony:
    def __init__(self, answers: Sequence[Answer]) -> None:
        alive = [answer for answer in answers if answer.says == "alive"]
        self.failed = next((answer for answer in alive if answer.failure), None)
        self._dead = {
            entry.infra_id: answer.source
            for answer in answers
            if answer.says == "dead" and not answer.failure
            for entry in answer.entries
        }
        self._alive: dict[str, str] = {}
        self._patterns: list[tuple[re.Pattern[str], str]] = []
        for answer in alive:
            for entry in answer.entries:
                text = entry.infra_id or entry.name
                self._alive[text] = answer.source
                # Cutting a real infraID would give the name that it shares with its dead retests.
                if not (entry.infra_id and 0 < len(infraid.stem(text)) <= infraid.LONGEST_STEM):
                    self._alive[infraid.stem_of_name(text)] = answer.source
            if globs := [fnmatch.translate(entry.pattern) for entry in answer.entries if entry.pattern]:
                self._patterns.append((re.compile("|".join(globs)), answer.source))
        self._alive.pop("", None)

    def alive_by(self, infra_id: str) -> str:
        """The source that names it alive, if any."""
        named = self._alive.get(infra_id) or self._alive.get(infraid.stem(infra_id))
        return named or next((source for pattern, source in self._patterns if pattern.match(infra_id)), "")

    def dead_by(self, infra_id: str) -> str:
        return self._dead.get(infra_id, "")
