import hashlib
from fnmatch import fnmatchcase

import pytest

from tests.sources.support import JOB, ONE, Web, ask, entries, job


def protects(infra_id, *jobs, **options):
    with Web({"items": list(jobs)}) as web:
        found = entries(ask(prow=f"{web.url}/prowjobs.js", allow_empty=True, **options))
    return any(fnmatchcase(infra_id, entry.pattern) for entry in found)


@pytest.mark.parametrize("state", ["scheduling", "triggered", "pending", "a-new-state"])
def test_an_unfinished_job_protects_the_clusters_with_its_hash(state):
    assert protects(ONE, job(state=state))
    assert protects(ONE.removeprefix("ci-op-"), job(state=state))
    assert not protects(ONE, job("another-job", state))


@pytest.mark.parametrize("state", ["success", "failure", "aborted", "error"])
def test_a_finished_job_protects_while_its_teardown_may_go_on(state):
    assert protects(ONE, job(state=state))
    assert protects(ONE, job(state=state, ended_hours_ago=0.5))
    assert not protects(ONE, job(state=state, ended_hours_ago=2))
    assert protects(ONE, job(state=state, ended_hours_ago=2), linger="3h")


def test_a_target_suffix_is_part_of_the_hash():
    infra_id = f"ci-op-j16mjwc5-{hashlib.sha256(f'{JOB}-7'.encode()).hexdigest()[:5]}-gpzqh"
    assert protects(infra_id, job(args=["--target=e2e", "--target-additional-suffix=7"]))
    assert not protects(infra_id, job(args=["--target=e2e"]))


def test_a_cluster_bot_job_protects_its_namespace():
    launch = job("launch", annotations={"ci-chat-bot.openshift.io/ns": "ci-ln-x7k2p0b"})
    assert protects("ci-ln-x7k2p0b-76ef8-wcpnw", launch)
    assert not protects("ci-ln-4h9d1tt-76ef8-wcpnw", launch)


def test_max_age_goes_by_the_latest_job():
    assert protects(ONE, job(), job("old", "success", 30), max_age="2h")
    with Web({"items": [job()]}) as web:
        assert "stale" in ask(prow=web.url, max_age="30m").failure


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"jobs": []}, "no 'items'"),
        ([], "no 'items'"),
        ('{"items": [', "cut short"),
        ({"items": [job(), {"status": {"state": "pending"}}]}, "job 2 of the list: spec.job"),
        ({"items": [{**job(), "status": {"state": "success", "completionTime": "soon"}}]}, "completionTime"),
    ],
)
def test_malformed(body, cause):
    with Web(body) as web:
        assert cause in ask(prow=web.url, allow_empty=True).failure
