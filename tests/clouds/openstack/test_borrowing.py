"""What a user lent to a cluster survives it, and what is not the project's is left alone."""

import pytest

from auditor.model import Action
from tests.clouds.openstack.driver import DEAD, decision, doomed
from tests.clouds.openstack.project import CINDER_CSI, Project, owned


def test_lent_network_router_address_and_vip_port_survive_unharmed(project, drive):
    team = project.network("team", ["team=blue"])
    router = project.router("team", [team])
    project.route(router, team)
    own_group = project.group("team")
    vip = project.port(team, "api-vip", security_groups=[own_group])
    project.floating_ip(vip)
    address = project.floating_ip(description=f"ingress of {DEAD}")
    before = project.state()

    project.tag("networks", team.id, [*before[team.id]["tags"], f"{DEAD}-primaryClusterNetwork"])
    group = project.group(f"{DEAD}-master", owned(DEAD))
    project.call("network", "PUT", f"ports/{vip}", {"port": {"security_groups": [own_group, group]}})
    project.tag("ports", vip, [f"{DEAD}-dual-stack-vips-port"])
    project.port(team, tags=owned(DEAD), allowed_address_pairs=[{"ip_address": project.address_of(vip)}])
    nodes = project.network(f"{DEAD}-openshift", owned(DEAD))
    project.connect(router, nodes)
    project.route(router, team, nodes)
    ingress = project.port(nodes, f"{DEAD}-ingress-port", owned(DEAD))
    project.call("network", "PUT", f"floatingips/{address}", {"floatingip": {"port_id": ingress}})

    drive(project).collect()

    assert project.state() == before


def test_on_a_borrowed_network_only_the_clusters_balancer_goes(project, drive):
    team = project.network("team")
    project.balancer("team", team, description=f"in front of {DEAD}", tags=[f"kube_service_{DEAD}_web_front"])
    before = project.state()
    project.balancer("a0123", team, description=f"Kubernetes external service web/front from cluster {DEAD}")
    project.group("lb-sg-1", description=f"Security Group for web/front Service LoadBalancer in cluster {DEAD}")

    drive(project).collect()

    assert project.state() == before


def test_a_port_that_was_lent_to_a_balancer_is_not_waited_for(standin_project, drive):
    lent = standin_project.port(team := standin_project.network("team"))
    before = standin_project.state()
    standin_project.balancer(f"kube_service_{DEAD}_web_front", team, vip_port_id=lent)

    drive(standin_project).collect()

    assert standin_project.state() == before


def test_an_admins_credentials_reach_no_other_project(project, drive):
    other = Project(project.cloud)
    network = other.network(f"{DEAD}-openshift", owned(DEAD))
    other.balancer(f"kube_service_{DEAD}_web_front", network)
    other.router(f"{DEAD}-external-router", [network], owned(DEAD))
    other.floating_ip(tags=owned(DEAD))
    other.group(f"{DEAD}-master", owned(DEAD))
    other.image(f"{DEAD}-rhcos", owned(DEAD))
    other.volume("pvc-1", {CINDER_CSI: DEAD})
    theirs, ours = other.state(), project.state()
    project.small_cluster(DEAD)
    project.cloud.ignores_filters = True  # only the stand-in can be made to

    run = drive(project, user="admin").collect()

    assert (other.state(), project.state()) == (theirs, ours)
    assert not theirs.keys() & {resource.id for resource in run.inventory.resources}


def test_another_projects_port_holds_the_network_and_its_way_out(project, drive):
    other = Project(project.cloud)
    network = project.network(f"{DEAD}-openshift", owned(DEAD))
    project.router(f"{DEAD}-external-router", [network], owned(DEAD))
    guest = project.neutron("ports", by=project.admin, network_id=network.id, project_id=other.project_id)
    before = project.state()

    run = drive(project).collect()

    assert project.state() == before
    assert not doomed(run)
    assert guest in decision(run, network.id).reason


def test_credentials_of_another_project_are_refused(standin_project, drive):
    standin_project.small_cluster(DEAD)
    before = standin_project.state()

    run = drive(standin_project, account={"id": "f" * 32}).collect(complete=False)

    assert standin_project.project_id in run.inventory.accounts[0].refused
    assert standin_project.state() == before


def test_protected_and_shared_things_stay(project, drive):
    other = Project(project.cloud)
    shared = project.image(f"{DEAD}-ignition", owned(DEAD))
    project.call("image", "POST", f"images/{shared}/members", {"member": other.project_id})
    held = [
        shared,
        project.image(f"{DEAD}-rhcos", owned(DEAD), protected=True),
        project.image("community", owned(DEAD), visibility="community"),
        project.image("kept-by-property", owned(DEAD), preserve="true"),
        project.container(
            "kept", headers={"X-Container-Meta-Openshiftclusterid": DEAD, "X-Container-Meta-Preserve": "true"}
        ),
        project.group(f"{DEAD}-worker", owned(DEAD)),
    ]
    project.admit(project.group("team"), held[-1])
    before = project.state()
    hidden = project.image("hidden", owned(DEAD), os_hidden=True)

    run = drive(project).collect()

    assert project.state() == before
    assert Action.DELETE not in {decision(run, id).action for id in held}
    assert project.send("image", "GET", f"images/{hidden}").status_code == 404


def test_a_volume_that_would_go_with_its_server_keeps_the_server_if_it_is_kept(project, drive):
    team, other = project.network("team"), "dead-ccccc"
    kept = project.volume("database", {"do-not-delete": "true"})
    project.attach(kept, project.server(f"{DEAD}-master-0", team, DEAD), delete_on_termination=True)
    lent = project.volume("lent")
    before = project.state()
    group = project.group(f"{other}-master", owned(other))
    server = project.server(f"{other}-master-0", team, other)
    (port,) = project.items("network", "ports", "ports", device_id=server)
    project.call("network", "PUT", f"ports/{port['id']}", {"port": {"security_groups": [group]}})
    project.attach(lent, server)
    project.attach(root := project.volume("root"), server, delete_on_termination=True)
    project.snapshot(project.volume("pvc-1", {CINDER_CSI: other}))

    run = drive(project, dead=[DEAD, other]).collect()

    assert decision(run, root).is_part
    assert project.state() == before


def locked_server(project, network):
    server = project.server(f"{DEAD}-master-0", network, DEAD)
    project.call("compute", "POST", f"servers/{server}/action", {"lock": None})
    return server, "deletion protection"


def shared_network(project, network):
    project.call("network", "PUT", f"networks/{network.id}", {"network": {"shared": True}})
    project.port(network)
    project.router(f"{DEAD}-external-router", [network], owned(DEAD))
    return network.id, "other projects"


def subnet_of_a_shared_network(project, network):
    project.call("network", "PUT", f"networks/{network.id}", {"network": {"shared": True}})
    project.tag("subnets", network.subnet, owned(DEAD))
    return network.subnet, "other projects"


def interface_of_another_project(project, network):
    interface = project.connect(project.router(f"{DEAD}-external-router", [], owned(DEAD)), network)
    project.cloud.neutron.tables["port"][interface]["project_id"] = Project(project.cloud).project_id
    return interface, "another"


def key_pair(project, network):
    return project.key_pair(f"{DEAD}-key"), "belongs to a user"


def port_of_another_service(project, network):
    return project.port(network, tags=owned(DEAD), device_owner="manila:share", device_id="share-server"), "stranger"


def balancer_of_two_clusters(project, network):
    tags = [f"kube_service_{DEAD}_web_front", "kube_service_kubernetes_web_back"]
    return project.balancer(tags[0], network, tags=tags), "several clusters"


def balancer_lent_to_a_service(project, network):
    return project.balancer("team", network, tags=[f"kube_service_{DEAD}_web_front"]), "lent"


def address_that_forwards_ports(project, network):
    return project.floating_ip(tags=owned(DEAD), port_forwardings=[{"external_port": 22}]), "forwards"


def vip_that_a_stranger_answers_on(project, network):
    vip = project.port(network, f"{DEAD}-api-port", owned(DEAD))
    port = project.port(network, allowed_address_pairs=[{"ip_address": project.address_of(vip)}])
    project.server("haproxy", port)
    return vip, port


def group_on_a_strangers_port(project, network):
    group = project.group(f"{DEAD}-master", owned(DEAD))
    return group, project.server("bastion", project.port(project.network("team"), security_groups=[group]))


def default_group(project, network):
    return project.group("default", owned(DEAD)), "default"


def group_shared_with_other_projects(project, network):
    return project.group("group", owned(DEAD), shared=True), "other projects"


def versioned_container(project, network):
    return project.container(f"{DEAD}-image-registry", ["blob"], {"X-History-Location": "archive"}), "versioned"


def volume_in_transfer(project, network):
    volume = project.volume("pvc-1", {CINDER_CSI: DEAD})
    project.cloud.cinder.tables["volume"][volume]["status"] = "awaiting-transfer"
    return volume, "transferred"


def share_in_a_group(project, network):
    return project.share(name=f"{DEAD}-share", share_group_id="group-1"), "group-1"


@pytest.mark.parametrize(
    "build",
    [
        locked_server,
        shared_network,
        subnet_of_a_shared_network,
        interface_of_another_project,
        key_pair,
        port_of_another_service,
        balancer_of_two_clusters,
        balancer_lent_to_a_service,
        address_that_forwards_ports,
        vip_that_a_stranger_answers_on,
        group_on_a_strangers_port,
        default_group,
        group_shared_with_other_projects,
        versioned_container,
        volume_in_transfer,
        share_in_a_group,
    ],
)
def test_it_is_held_with_a_reason(standin_project, drive, build):
    id, reason = build(standin_project, standin_project.network(f"{DEAD}-openshift", owned(DEAD)))

    run = drive(standin_project, dead=[DEAD]).audit()

    assert decision(run, id).action is Action.REPORT
    assert reason in decision(run, id).reason
    assert build is not shared_network or not doomed(run)
