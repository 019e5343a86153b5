import pytest

from auditor.clouds.errors import CloudError
from auditor.clouds.gate import writes_permitted
from auditor.clouds.gcp import CLOUD
from tests.clouds.gcp.checks import changes, entry, listed
from tests.clouds.gcp.clusters import DEAD, LIVE, PUBLIC_ZONE, REGION, Cluster, add_network, add_public_zone
from tests.clouds.gcp.standin import PROJECT

API, APPS = "api.dead.example.test", "*.apps.dead.example.test"


@pytest.fixture
def dead(gcp):
    add_public_zone(gcp)
    return Cluster(gcp, DEAD)


def public(gcp):
    prefix = f"zones/{PROJECT}/{PUBLIC_ZONE}/"
    return {
        key.removeprefix(prefix).removesuffix(".A")
        for key in gcp.state()
        if key.startswith(prefix) and key.endswith(".A")
    }


def test_records_that_a_live_namesake_took_over_stay(gcp, product, dead):
    dead.install(public=True, machines=False)
    Cluster(gcp, "dead-bbbbb").install(public=True)
    product.configure(gcp.account())

    assert product.collect().complete
    assert public(gcp) == {API, APPS, "www.example.test"}
    assert not [key for key in gcp.state() if DEAD in key]


def test_with_the_balancers_gone_only_a_record_equal_to_its_private_twin_is_the_clusters(gcp, product, dead):
    dead.private_zone(api="10.0.0.2", apps="34.0.0.2")
    dead.publish(api="34.0.0.1", apps="34.0.0.2")
    product.configure(gcp.account())

    run = product.collect()

    assert public(gcp) == {API, "www.example.test"}
    assert entry(run, "dns-record", f"{PUBLIC_ZONE}/{API}/A").action == "report"


@pytest.mark.parametrize("point_here", [False, True])
def test_a_record_aimed_outside_the_project_dangles_only_if_the_config_says_so(gcp, product, dead, point_here):
    dead.publish(api="34.0.0.1")
    product.configure(gcp.account(records_point_here=point_here))
    run = product.audit()
    reported = [one.resource.name for one in run.plan.entries if one.resource.kind == "dns-record"]
    assert reported == [API] * point_here


@pytest.mark.parametrize("blind", ["denied", "region"])
def test_a_record_whose_target_cannot_be_seen_neither_dangles_nor_goes_by_its_twin(gcp, product, dead, blind):
    dead.private_zone(apps="34.0.0.1")
    dead.publish(api="34.0.0.1", apps="34.0.0.1")
    dead.add("regions/europe-west1", "forwardingRules", "far", IPAddress="34.0.0.1")
    gcp.denied = {"compute.forwardingRules.list"} if blind == "denied" else set()
    product.configure(gcp.account(records_point_here=True, regions=["us-central1"]))
    assert not [one for one in product.audit().plan.entries if one.resource.id.startswith(PUBLIC_ZONE)]


def test_a_record_with_one_foreign_ip_or_on_a_persons_address_stays(gcp, product, dead):
    ip = dead.external_balancer()
    dead.add(REGION, "addresses", "our-ingress", address=ip)
    dead.publish(apps=ip)
    gcp.dns.set_record(PROJECT, PUBLIC_ZONE, API, dead.public_api(), "9.9.9.9")
    gcp.dns.set_record(PROJECT, PUBLIC_ZONE, "geo.example.test", routingPolicy={"wrr": {"items": [{"rrdatas": [ip]}]}})
    product.configure(gcp.account())

    assert product.collect().complete

    assert public(gcp) == {API, APPS, "www.example.test", "geo.example.test"}
    assert any(path.endswith(f"forwardingRules/{dead.balancer_name('external')}") for path in gcp.deleted)


def test_a_zone_in_another_project_loses_only_the_dead_clusters_records(gcp, product):
    gcp.manager.add_project("dns-project")
    add_public_zone(gcp, "dns-project")
    live = Cluster(gcp, LIVE).with_machines()
    live.publish(project="dns-project", apps=live.external_balancer())
    before = gcp.state()
    dead = Cluster(gcp, DEAD)
    dead.publish(project="dns-project", apps=dead.external_balancer())
    product.configure(gcp.account(group="ci"), gcp.account("dns-project", group="ci", records_point_here=True))

    assert product.collect().complete and gcp.state() == before


def test_a_borrowed_private_zone_loses_the_clusters_records_and_label(gcp, product):
    shared = add_network(gcp, "shared")
    dead, live = Cluster(gcp, DEAD, borrowed=shared), Cluster(gcp, LIVE).with_machines()
    live.internal_balancer(ip="10.0.0.9")
    gcp.dns.add_zone(PROJECT, "ours", "example.test", [shared[0]], labels={"team": "ci"})
    before = gcp.state()
    gcp.dns.items[f"zones/{PROJECT}/ours"]["labels"][f"kubernetes-io-cluster-{DEAD}"] = "shared"
    dead.publish("ours", apps=dead.with_groups().internal_balancer(ip="10.0.0.9"))
    product.configure(gcp.account())

    assert product.collect().complete and changes(before, gcp) == set()


def test_a_zone_whose_records_cannot_be_listed_stays(gcp, product, dead):
    dead.private_zone(api="10.0.0.2")
    gcp.denied = {"dns.resourceRecordSets.list"}
    product.configure(gcp.account())
    assert "dns-record" in entry(product.collect(), "dns-zone", f"{DEAD}-private-zone").reason
    assert not [path for path in gcp.writes if "managedZones" in path]


def test_a_record_aimed_elsewhere_since_the_listing_is_not_deleted(gcp, scan, session, dead):
    dead.publish(api="34.0.0.1")
    record = listed(scan(), "dns-record", API)
    dead.publish(api="34.0.0.2")
    with writes_permitted(lambda operation: None), pytest.raises(CloudError, match="aimed elsewhere"):
        CLOUD.kind["dns-record"].delete(session, record)
    assert API in public(gcp)
