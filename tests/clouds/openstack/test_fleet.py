"""Whole clusters, with every kind."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from auditor.clouds.openstack import CLOUD
from auditor.model import LinkType, State
from tests.clouds.openstack import small_dead_cluster
from tests.clouds.openstack.driver import DEAD, LIVE, doomed
from tests.clouds.openstack.project import owned

DEAD_IDS = [f"ci-op-dead{number}-ddddd" for number in range(8)]
LIVE_IDS = [f"ci-op-live{number}-bbbbb" for number in range(4)]


def build(project, infra_ids):
    with ThreadPoolExecutor(4) as pool:
        with_every_kind = pool.submit(project.cluster, infra_ids[0])
        list(pool.map(project.plain_cluster, infra_ids[1:]))
        with_every_kind.result()


@pytest.mark.timeout(1800)
def test_one_collect_removes_eight_dead_clusters_beside_four_live_ones(project, drive):
    project.cloud.page_size = 40
    project.state()  # Neutron makes the project's default group on first use
    build(project, LIVE_IDS)
    live = project.state()
    build(project, DEAD_IDS)
    everything = project.state()

    audit = drive(project, user="reader", dead=DEAD_IDS).audit()

    assert audit.complete, audit.inventory.gaps
    assert {verdict.infra_id: verdict.state for verdict in audit.plan.verdicts} == {
        **dict.fromkeys(DEAD_IDS, State.DEAD),
        **dict.fromkeys(LIVE_IDS, State.ALIVE),
    }
    leaks = {id for id in everything.keys() - live.keys() if "'network:dhcp'" not in str(everything[id])}
    assert doomed(audit) & everything.keys() == leaks
    assert project.state() == everything

    run = drive(project, dead=DEAD_IDS).collect()

    assert project.state() == live
    assert leaks <= {entry.resource.id for entry in run.deleted}


def test_every_kind_is_listed_with_only_declared_links_and_without_a_write(standin, standin_project, drive):
    standin_project.cluster(DEAD)
    standin_project.key_pair(f"{DEAD}-key")
    standin.requests.clear()

    resources = drive(standin_project, user="reader").resources().values()

    assert {resource.kind for resource in resources} == set(CLOUD.kind)
    for resource in resources:
        for link in resource.links:
            user, used = (link.kind, resource.kind) if link.reverse else (resource.kind, link.kind)
            assert used in CLOUD.kind[user].uses, (user, link.type, used)
    assert {LinkType(link.type) for resource in resources for link in resource.links} == set(LinkType)
    assert {request.method for request in standin.requests if "identity" not in request.path} == {"GET", "HEAD"}


def test_calls_grow_with_pages_and_containers_only(standin, standin_project, drive):
    standin.page_size, driver, calls = 1000, drive(standin_project), []
    for infra_ids in ([LIVE], DEAD_IDS[:3]):
        for infra_id in infra_ids:
            standin_project.cluster(infra_id)
        standin.requests.clear()
        driver.scan()
        calls.append(sum(request.method != "HEAD" for request in standin.requests))
    assert calls[0] == calls[1]


def test_a_key_pair_is_reported_and_never_deleted(standin_project, drive, product):
    standin_project.network(f"{DEAD}-openshift", owned(DEAD))
    standin_project.key_pair(f"{DEAD}-key")
    driver = drive(standin_project)

    driver.collect()

    assert product.row(f"{DEAD}-key")["action"] == "report"
    assert list(driver.resources()) == [f"{DEAD}-key"]


def test_the_command_collects_a_small_cluster(product):
    with small_dead_cluster(product.dir) as (entry, environment, project):
        assert project.state()
        product.configure(entry)

        done = product.cli("collect", "-c", product.config, "--out", product.next_out(), "--yes", env=environment)

        assert done.status == 0, done.stderr
        assert project.state() == {}
