"""Prow's job list. No job names an infraID, but ci-operator ends a cluster's name in a hash of the job's name."""

import hashlib
import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from auditor.model import ClusterName
from auditor.moments import parse_moment
from auditor.sources.entries import is_name
from auditor.sources.objects import dig
from auditor.sources.question import MAX_API_BYTES, Question, SourceError
from auditor.sources.web import fetch

_FINISHED = ("success", "failure", "aborted", "error")
_BOT_NAMESPACE = "ci-chat-bot.openshift.io/ns"
_SUFFIX_FLAG = "--target-additional-suffix="
# A busy Prow's list is huge, and little of it is needed.
_NEEDED = {
    *("items", "metadata", "annotations", _BOT_NAMESPACE),
    *("spec", "job", "pod_spec", "containers", "args"),
    *("status", "state", "startTime", "completionTime"),
}


def read(question: Question) -> list[ClusterName]:
    jobs = _jobs(fetch(str(question.source.prow), question, MAX_API_BYTES).content)
    since = question.runtime.now() - question.source.linger
    entries, times = [], []
    for number, job in enumerate(jobs, 1):
        try:
            started, ended = _time(job, "startTime"), _time(job, "completionTime")
            patterns = list(_patterns(job))
        except ValueError as error:
            raise SourceError(f"job {number} of the list: {error}") from None
        times += [moment for moment in (started, ended) if moment]
        if dig(job, "status", "state") not in _FINISHED or ended is None or ended > since:
            entries += [ClusterName(pattern=pattern) for pattern in patterns]
    if jobs:
        question.check_age("the job list", max(times, default=None))
    return entries


def _jobs(content: bytes) -> list[Any]:
    try:
        data = json.loads(content, object_pairs_hook=lambda pairs: {k: v for k, v in pairs if k in _NEEDED})
    except (ValueError, RecursionError):
        raise SourceError("the job list is not valid JSON, or is cut short") from None
    if not isinstance(data, dict) or not isinstance(data.get("items", ""), list | None):
        raise SourceError("the answer is not a Prow job list: it has no 'items'")
    return data["items"] or []


def _time(job: Any, key: str) -> datetime | None:
    value = dig(job, "status", key)
    try:
        return None if value is None else parse_moment(str(value))
    except ValueError:
        raise ValueError(f"status.{key} is not a time") from None


def _patterns(job: Any) -> Iterator[str]:
    name = dig(job, "spec", "job")
    if not name or not isinstance(name, str):
        raise ValueError("spec.job is missing")
    containers = dig(job, "spec", "pod_spec", "containers") or []
    arguments = [str(argument) for container in containers for argument in dig(container, "args") or []]
    suffixes = [f"-{flag.removeprefix(_SUFFIX_FLAG)}" for flag in arguments if flag.startswith(_SUFFIX_FLAG)]
    for suffix in ("", *suffixes):
        yield f"*-{hashlib.sha256(f'{name}{suffix}'.encode()).hexdigest()[:5]}-?????"
    if namespace := dig(job, "metadata", "annotations", _BOT_NAMESPACE):
        if not is_name(str(namespace)):
            raise ValueError(f"{_BOT_NAMESPACE} is not a name")
        yield f"{str(namespace).lower()}-*"
