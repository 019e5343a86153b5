"""Faults that people who clean OpenStack projects have met, each with its right outcome."""

from auditor.model import Evidence, State, Status
from tests.clouds.openstack.driver import DEAD, LIVE, Relay, decision, doomed, failing, gaps
from tests.clouds.openstack.project import CINDER_CSI, owned
from tests.support.standin import Reply


def test_untagged_ports_are_attributed_through_the_network(project, drive):
    before = project.state()
    nodes, pods = project.network(f"{DEAD}-openshift", owned(DEAD)), project.network("ns/demo-net", owned(DEAD))
    project.router(f"{DEAD}-external-router", [nodes, pods], owned(DEAD))
    group = project.group(f"{DEAD}-master", owned(DEAD))
    ports = [project.port(nodes), project.port(pods, "port1", security_groups=[group])]

    run = drive(project).collect()

    assert [decision(run, port).attribution.evidence for port in ports] == [Evidence.NETWORK] * 2
    assert project.state() == before


def test_a_conflict_that_remains_names_the_holder(project, drive, product):
    team, group = project.network("team"), project.group(f"{DEAD}-master", owned(DEAD))
    holders = []

    def take_the_group_at_the_last_moment(request, forward):
        if request.method == "DELETE":
            holders.append(project.port(team, security_groups=[group]))
        elif holders:
            product.runtime.stop()  # in place of a wait for the deadline

    with Relay(project, "network") as neutron:
        neutron.fault = take_the_group_at_the_last_moment
        run = drive(project, settings=neutron.settings).collect(complete=False)

    outcome = run.outcomes[decision(run, group).resource.key]
    assert outcome.status is Status.FAILED
    assert f"held by {holders[0]}" in outcome.detail
    assert {group, *holders} <= project.state().keys()


def test_names_are_not_unique(project, drive):
    dead, live, team = "demo-ddddd", "demo-2-bbbbb", project.network("team")
    project.server("demo-master-0", project.port(team, "demo-master-0"), live)
    misnamed = project.port(team, f"{dead}-master-1", owned(dead))
    server = project.server(f"{live}-master-1", misnamed, live)
    before = project.state()
    project.port(team, "demo-master-0", owned(dead))

    run = drive(project).collect()

    assert project.state() == before
    assert server in decision(run, misnamed).reason


def test_on_a_borrowed_network_only_what_is_marked_goes(project, drive):
    team = project.network("team")
    project.server("database", project.port(team))
    project.port(team, "reserved-vip")
    before = project.state()
    project.port(team, tags=owned(DEAD))

    drive(project).collect()

    assert project.state() == before


def test_a_network_that_stays_gives_no_ownership(project, drive):
    network = project.network(f"{DEAD}-openshift", owned(DEAD))
    router = project.router(f"{DEAD}-external-router", [network], owned(DEAD))
    project.floating_ip(port := project.port(network), owned(DEAD))
    project.server("database", port)
    project.port(network, "reserved-vip")
    before = project.state()

    run = drive(project).collect()

    assert decision(run, router).verdict is State.DEAD
    assert project.state() == before


def test_csi_volumes_go_after_their_snapshots_unless_one_is_protected(project, drive):
    blocked = project.volume("pvc-1", {CINDER_CSI: DEAD})
    protected = project.snapshot(blocked, {"do-not-delete": "true"})
    before = project.state()
    volume = project.volume("pvc-2", {CINDER_CSI: DEAD})
    snapshot = project.snapshot(volume)

    run = drive(project).collect()

    assert project.state() == before
    assert doomed(run) == {volume, snapshot}
    assert protected in decision(run, blocked).reason


def test_with_an_unused_service_down_the_rest_goes_and_with_compute_down_nothing(project, drive):
    project.container(f"{DEAD}-image-registry")
    unscanned = project.state()
    project.server(f"{DEAD}-master-0", project.network(f"{DEAD}-openshift", owned(DEAD)), DEAD)
    everything = project.state()

    with Relay(project, "compute") as nova:
        nova.fault = failing(503, "/")
        run = drive(project, settings=nova.settings, dead=[DEAD]).collect(complete=False)
    assert [verdict.state for verdict in run.plan.verdicts] == [State.UNKNOWN]
    assert project.state() == everything

    with Relay(project, "object-store") as swift:
        swift.fault = failing(503, "/")
        run = drive(project, settings=swift.settings, dead=[DEAD]).collect(complete=False)
    assert list(gaps(run.inventory)) == ["container"]
    assert "503" in gaps(run.inventory)["container"].cause
    assert len(swift.requests) <= 20
    assert project.state() == unscanned


def test_a_bulk_delete_that_does_only_a_part_is_continued_at_once(project, drive):
    name = project.container(f"{DEAD}-image-registry", [f"blob/{number}" for number in range(250)])
    asked = []

    def only_the_first_hundred(request, forward):
        if request.method == "POST":
            asked.append(len(request.body.split()))
            request.body = b"\n".join(request.body.split()[:100])

    with Relay(project, "object-store") as swift:
        swift.fault = only_the_first_hundred
        run = drive(project, settings=swift.settings).collect()

    assert doomed(run) == {name}
    assert asked == [250, 150, 50]
    assert [request.method for request in swift.requests].count("DELETE") == 1  # so the collector never backed off
    assert name not in project.state()


def test_a_bulk_delete_that_does_nothing_is_left_to_the_collector_to_repeat(standin, standin_project, drive):
    name = standin_project.container(f"{DEAD}-image-registry", ["blob"])
    idle = [Reply({"Response Status": "200 OK", "Number Deleted": 0, "Number Not Found": 0, "Errors": []})]
    standin.fault = lambda request, forward: idle.pop() if idle and "bulk-delete" in request.query else None

    run = drive(standin_project).collect()

    assert not idle
    assert [entry.resource.id for entry in run.deleted] == [name]


def test_a_stopped_server_keeps_its_cluster_alive(standin_project, drive):
    project = standin_project
    server = project.server(f"{LIVE}-master-0", project.network(f"{LIVE}-openshift", owned(LIVE)), LIVE)
    project.call("compute", "POST", f"servers/{server}/action", {"os-stop": None})
    project.volume("pvc-1", {CINDER_CSI: LIVE})
    before = project.state()

    run = drive(project).collect()

    assert [verdict.state for verdict in run.plan.verdicts] == [State.ALIVE]
    assert project.state() == before
