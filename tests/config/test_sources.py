from pathlib import Path

import pytest

from auditor.config.sources import Source
from auditor.config.yamlfile import parse_document
from auditor.errors import InputError


def load(text):
    document = parse_document(text, Path("/team/config.yaml"))
    return document.validate(Source, document.data)


@pytest.mark.parametrize(
    ("text", "label", "can_name_the_dead"),
    [
        ("file: lists/*.txt", "lists/*.txt", True),
        ("url: https://me:hunter2@lists.example.com/hunter2?key=hunter2", "url lists.example.com", True),
        ("command: bin/list --token hunter2", "command list", True),
        ("command: TOKEN=hunter2 list", "command TOKEN", True),
        ("hive:", "hive", False),
        ("hypershift: {context: hub}", "hypershift hub", False),
        ("{prow: 'https://prow.example.com/prowjobs.js', name: jobs}", "jobs", False),
    ],
)
def test_kinds(text, label, can_name_the_dead):
    source = load(text)
    assert (source.label, source.can_name_the_dead, source.folder) == (label, can_name_the_dead, Path("/team"))
    assert "hunter2" not in repr(source)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("live.txt", "such as {file: live.txt}"),
        ("allow_empty: true", "exactly one of"),
        ("{file: a, command: b}", "exactly one of"),
        ("{hive: {}, max_age: 1h}", "'max_age' does not apply to a hive source"),
        ("hive: {contxt: a}", "did you mean 'context'"),
        ("url: lists.example.com/hunter2", "starts with https://"),
        ("url: https://me:hunter2/x@example.com", "starts with https://"),
        ("command: list --token hunter2 | sort", "no shell"),
        ("command: ''", "cannot be empty"),
        ("{file: a, timeout: 0s}", "cannot be zero"),
        ("{url: 'https://example.com', token_env: A, token_file: b}", "not both"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=f"config.yaml:1: .*{message}") as caught:
        load(text)
    assert "hunter2" not in str(caught.value)
