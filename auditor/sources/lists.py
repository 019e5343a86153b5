"""Reads a list of clusters in any format. Every line is understood, or the whole list is refused."""

import re

from auditor.model import ClusterName
from auditor.sources.documents import parse_json, parse_yaml
from auditor.sources.entries import Misread, Reading, clean, is_infra_id
from auditor.sources.question import Question, SourceError
from auditor.sources.tables import find_header, parse_table

_LIKE_YAML = re.compile(r"---|%YAML|-(\s|$)|[\w\"' -]{1,80}:(\s|$)")
_LONGEST_QUOTE = 80


def parse_list(text: str, origin: str, question: Question) -> list[ClusterName]:
    source = question.source
    try:
        reading = Reading(question.says == "alive", source.column)
        entries = _parse(_without_last_line(text, source.last_line), origin.lower(), reading)
        if entries and not reading.alive and not any(entry.infra_id for entry in entries):
            raise Misread("a dead list needs infraIDs, and this has only cluster names", line=1)
    except Misread as fault:
        quote = f": {fault.value.strip()[:_LONGEST_QUOTE]!r}" if fault.value and source.file else ""
        raise SourceError(f"{origin}:{fault.line}: {fault.cause}{quote}") from None
    return entries


def _without_last_line(text: str, expected: str) -> str:
    if not expected:
        return text
    body, _, last = text.rstrip().rpartition("\n")
    if clean(last).rstrip(",;").lower() != expected.lower():
        raise Misread(f"cut short: the last line is not '{expected}'", line=text.rstrip().count("\n") + 1)
    return f"{body}\n"


def _parse(text: str, origin: str, reading: Reading) -> list[ClusterName]:
    lines = text.split("\n")
    if origin.endswith((".yaml", ".yml")):
        return _unless_cut(parse_yaml(text, reading), lines)
    if text.lstrip().startswith(("[", "{")):
        return parse_json(text, reading)
    header = find_header(lines, reading)
    first = next((line for line in map(clean, lines) if line and not line.startswith("#")), "")
    # A title such as 'Exported: today' looks like YAML too, and a key such as 'clusters:' like a header.
    if _LIKE_YAML.match(first) and (header is None or _LIKE_YAML.match(clean(lines[header.index]))):
        return _unless_cut(parse_yaml(text, reading), lines)
    return _unless_cut(parse_table(lines, header, reading), lines)


def _unless_cut(entries: list[ClusterName], lines: list[str]) -> list[ClusterName]:
    """Editors leave out the last newline too, so that alone shows nothing; an unfinished last infraID does."""
    ids = [entry.infra_id for entry in entries if entry.infra_id]
    unfinished = len(ids) > 1 and lines[-1].lower().endswith(ids[-1]) and not is_infra_id(ids[-1])
    if unfinished and all(map(is_infra_id, ids[:-1])):
        raise Misread("seems cut short; if this line is whole, end it with a newline", lines[-1], len(lines))
    return entries
