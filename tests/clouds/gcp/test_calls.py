"""Errors, partial lists and operations."""

import pytest

from auditor.clouds.errors import CloudError, Denied, Gone
from auditor.clouds.gate import writes_permitted
from auditor.clouds.gcp import CLOUD
from tests.clouds.gcp.checks import entry, listed
from tests.clouds.gcp.clusters import DEAD, LIVE, REGION, Cluster, add_network
from tests.clouds.gcp.standin import PROJECT, discovery
from tests.clouds.gcp.standin.replies import error
from tests.support.standin import HANG_UP, Reply


@pytest.fixture
def dead(gcp):
    return Cluster(gcp, DEAD, borrowed=add_network(gcp, "shared"))


@pytest.fixture
def delete(session):
    def ask(resource):
        with writes_permitted(lambda operation: None):
            CLOUD.kind[resource.kind].delete(session, resource)

    return ask


def first(times, suffix, reply):
    left = [reply] * times
    return lambda request, forward: left.pop() if left and request.path.endswith(suffix) else None


@pytest.mark.parametrize(
    "reply",
    [
        error(403, "rateLimitExceeded", "Quota exceeded."),
        error(429, "x", "Slow."),
        Reply("<h1>Bad gateway", 502),
        Reply("<html>"),
        HANG_UP,
    ],
)
def test_throttling_and_passing_faults_are_retried(gcp, scan, dead, reply):
    dead.disk("data")
    gcp.iam.add(PROJECT, "robot")
    gcp.storage.add(PROJECT, "logs")
    faults = {suffix: first(2, suffix, reply) for suffix in ("/aggregated/disks", "/serviceAccounts", "/b")}
    gcp.fault = lambda *call: next(filter(None, (fault(*call) for fault in faults.values())), None)
    inventory = scan(skip_kinds=sorted(set(CLOUD.kind) - {"instance", "disk", "service-account", "bucket"}))
    assert not inventory.gaps and {one.name for one in inventory.resources} == {"data", "robot", "logs"}
    assert [sum(request.path.endswith(suffix) for request in gcp.requests) for suffix in faults] == [3, 3, 3]


def test_a_denial_is_a_gap_that_names_the_permission(gcp, scan):
    gcp.denied = {"compute.firewalls.list", "iam.serviceAccounts.list"}
    remedies = {gap.kind: gap.remedy for gap in scan().gaps}
    assert remedies.keys() == {"firewall", "service-account"}
    assert (
        "compute.firewalls.list" in remedies["firewall"] and "iam.serviceAccounts.list" in remedies["service-account"]
    )
    assert gcp.calls["compute.firewalls.list"] == 1


def test_an_api_that_is_off_is_no_gap(gcp, scan):
    gcp.storage.add(PROJECT, "logs")
    gcp.disabled = dict.fromkeys(("file", "dns", "compute"), PROJECT)
    inventory = scan()
    assert not inventory.gaps and [one.name for one in inventory.resources] == ["logs"]
    assert any("filestore" in note for note in inventory.notes)


def test_an_api_that_is_off_only_in_the_credentials_project_is_a_gap(gcp, scan):
    gcp.manager.add_project("tools-project")
    gcp.disabled = {"file": "tools-project"}
    assert [gap.kind for gap in scan().gaps] == ["filestore"]


def test_an_unreachable_zone_is_a_gap_and_its_cluster_is_not_dead(gcp, product):
    Cluster(gcp, LIVE).machine(f"{LIVE}-master-0", zone="europe-west1-b")
    gcp.unreachable = {"europe-west1-b"}
    product.configure(gcp.account())

    run = product.collect()

    gaps = {(gap.kind, gap.region) for gap in run.inventory.gaps}
    assert {("instance", "europe-west1"), ("filestore", "europe-west1"), ("bucket", "global")} <= gaps
    assert [verdict.state for verdict in run.plan.verdicts] == ["unknown"] and not gcp.writes


def test_a_list_that_breaks_off_or_warns_keeps_its_items_and_is_a_gap(gcp, scan, dead):
    for name in "abc":
        dead.disk(name)
    dead.firewall("rule")
    gcp.page_size = 2

    def fault(request, forward):
        if request.path.endswith("/disks") and request.query.get("pageToken"):
            return error(404, "notFound", "The page is gone.")
        if request.path.endswith("/firewalls"):
            return Reply({**forward().body, "warning": {"code": "PARTIAL_SUCCESS", "message": "Some are missing."}})
        return None

    gcp.fault = fault
    inventory = scan()
    assert sorted(gap.kind for gap in inventory.gaps) == ["disk", "firewall"]
    assert {"a", "b", "rule"} <= {one.name for one in inventory.resources}


def test_a_manager_whose_instances_cannot_be_listed_is_held(gcp, scan, dead):
    dead.managed_group()
    gcp.fault = first(1, "/listManagedInstances", error(403, "forbidden", "No."))
    inventory = scan()
    assert listed(inventory, "managed-instance-group", f"{DEAD}-pool").hold
    assert [gap.kind for gap in inventory.gaps] == ["managed-instance-group"]


def test_a_slow_operation_is_awaited(gcp, scan, session, delete, dead):
    dead.disk("data")
    disk, gcp.operation_polls = listed(scan(), "disk", "data"), 3
    delete(disk)
    assert [CLOUD.kind["disk"].remaining(session, [disk]) for _ in range(3)] == [{disk.id}, {disk.id}, set()]


def test_an_operation_that_is_done_with_an_error_is_a_failure(gcp, product, dead):
    for name in ("good", "bad"):
        dead.disk(name, labels=dead.labels)
    gcp.compute.failing[f"projects/{PROJECT}/zones/us-central1-a/disks/bad"] = "INTERNAL_ERROR"
    gcp.filestore.add(PROJECT, "share", dead.network, labels=dead.labels, _failure="The share is stuck")
    product.configure(gcp.account())

    run = product.collect()

    assert [one.resource.name for one in run.deleted] == ["good"] and not run.complete
    for kind, name, words in (("disk", "bad", "went wrong"), ("filestore", "share", "is stuck")):
        outcome = run.outcomes[entry(run, kind, name).resource.key]
        assert outcome.status == "failed" and words in outcome.detail


def test_a_blocker_that_an_operation_reports_is_waited_out(gcp, product, dead):
    service = dead.add(REGION, "backendServices", f"{DEAD}-api-internal")
    unlisted = dead.add(REGION, "urlMaps", "web", defaultService=service)
    gcp.refuse_in_operation = True

    def blocker_goes(request, forward):
        with gcp.lock:
            if gcp.refused:
                gcp.compute.vanish(unlisted)

    gcp.fault = blocker_goes
    product.configure(gcp.account())

    assert product.collect().complete and len(gcp.refused) == len(gcp.deleted) == 1


def test_a_delete_whose_answer_was_lost_is_resent_under_its_request_id(gcp, scan, delete, dead):
    dead.disk("data")
    disk, lost = listed(scan(), "disk", "data"), []

    def lose_the_answer(request, forward):
        if request.method == "DELETE" and not lost:
            lost.append(forward())
            return HANG_UP
        return None

    gcp.fault = lose_the_answer
    delete(disk)
    assert gcp.calls["compute.disks.delete"] == 2 and len(gcp.compute.operations) == 1


def test_a_namesake_made_since_the_listing_is_never_deleted(gcp, scan, delete, dead):
    def make(**when):
        gcp.storage.add(PROJECT, "x", **({"timeCreated": when["at"]} if when else {}))
        gcp.filestore.add(PROJECT, "x", dead.network, **({"createTime": when["at"]} if when else {}))
        gcp.dns.add_zone(PROJECT, "x", "x.test")
        gcp.iam.add(PROJECT, "x")
        return dead.disk("x"), dead.add("global", "httpHealthChecks", "x")

    originals = make()
    old = [one for one in scan().resources if one.name == "x"]
    gcp.compute.vanish(*originals)
    make(at="2025-01-01T00:00:00Z")

    for resource in old:
        with pytest.raises(Gone):
            delete(resource)
    assert len(old) == 6 and not gcp.deleted and not gcp.compute.operations


def test_a_bucket_is_emptied_of_every_generation_in_batches(gcp, scan, delete):
    gcp.storage.add(PROJECT, "big", [f"layer/{number % 100}" for number in range(230)])
    delete(listed(scan(), "bucket", "big"))
    assert gcp.deleted == ["buckets/big"]
    assert sum(request.path.startswith("/batch/") for request in gcp.requests) == 3


def test_a_held_object_or_a_shares_snapshot_stops_the_delete(gcp, scan, delete, dead):
    gcp.storage.add(PROJECT, "held", ["a"])
    gcp.storage.items["buckets/held"]["_objects"][0]["temporaryHold"] = True
    gcp.filestore.add(PROJECT, "share", dead.network, _snapshots=1)
    inventory = scan()
    with pytest.raises(Denied, match="Temporary hold"):
        delete(listed(inventory, "bucket", "held"))
    with pytest.raises(CloudError, match="snapshots"):
        delete(listed(inventory, "filestore", "share"))


def test_the_discovery_documents_reject_what_google_does_not_serve():
    method, variables = discovery.find("GET", "/compute/v1/projects/p/global/firewalls/f")
    assert (method.id, variables) == ("compute.firewalls.get", ["p", "f"])
    for wrong in (
        lambda: discovery.find("GET", "/compute/v1/projects/p/aggregated/firewalls"),
        lambda: method.check_request({"force": "true"}, {}),
        lambda: method.check_reply({"labels": {}}),
        lambda: method.check_reply({"id": 1}),
        lambda: method.check_reply({"direction": "SIDEWAYS"}),
    ):
        with pytest.raises(discovery.Violation):
            wrong()
