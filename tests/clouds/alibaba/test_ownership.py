"""What is taken for a dead cluster's, and what has to stay."""

import pytest

from auditor.clouds.alibaba import CLOUD
from auditor.clouds.errors import CloudError
from auditor.clouds.gate import writes_permitted
from auditor.model import Flag
from tests.clouds.alibaba.clusters import DEAD, LIVE, install, network, running
from tests.clouds.alibaba.state import OTHER_REGION, REGION

KEEP = {"do-not-delete": "true"}


@pytest.fixture
def doomed(cloud, product):
    def doomed():
        product.configure(cloud.entry(), dead=[DEAD])
        return {entry.resource.id: entry.attribution.evidence for entry in product.audit().plan.deletions}

    return doomed


def test_each_spelling_of_ownership(cloud, doomed):
    vpc, _ = network(cloud, DEAD)
    group = cloud.resource_group(f"{DEAD}-rg")
    expected = {
        cloud.eip("one", owner=DEAD).id: "tag",
        cloud.disk("two", tags={"ack.aliyun.com": DEAD}).id: "tag",
        cloud.disk(f"{DEAD}_sys_disk-master-0").id: "name",
        cloud.security_group("three", vpc).id: "network",
        cloud.eip("four", group=group).id: "network",
        cloud.bucket("five", group=group).id: "network",
        cloud.zone("six.example.test", group=group).id: "network",
        cloud.service_balancer("", backends=[running(cloud, DEAD)]).id: "reference",
    }
    assert doomed().items() >= expected.items()


def test_a_resource_group_that_clusters_share_ties_nothing_together(cloud, doomed):
    group = cloud.resource_group("ci-rg")
    cloud.instance(f"{LIVE}-master-0", network(cloud, LIVE, group=group)[1], owner=LIVE, group=group)
    gateway = cloud.nat_gateway(f"{DEAD}-ngw", network(cloud, DEAD, group=group)[1], group=group)
    bystander = cloud.eip("bystander", group=group)

    found = doomed()
    assert gateway.id in found
    assert not {group.id, bystander.id} & found.keys()


def test_the_controllers_stamp_and_protection_do_not_keep_its_balancer(cloud, product):
    cloud.service_balancer(DEAD)
    product.configure(cloud.entry())

    assert product.collect().complete
    assert (cloud.left(), cloud.refused) == (set(), [])


def test_a_persons_protection_on_an_instance_is_respected(cloud, product):
    instance = cloud.instance(f"{DEAD}-master-0", network(cloud, DEAD)[1], owner=DEAD, DeletionProtection=True)
    product.configure(cloud.entry(), dead=[DEAD])

    assert product.collect().complete
    assert cloud.writes() == []
    assert "deletion protection" in product.row(instance.id)["reason"]


def foreign_rule(c, d):
    far = c.security_group("elsewhere", c.vpc("elsewhere", region=OTHER_REGION))
    c.allow(far, d.workers)
    return d.workers


def rule_of_a_live_group(c, d):
    c.allow(c.security_group(f"{LIVE}-sg-master", running(c).needs[0].vpc), d.workers)
    return d.workers


def changed(thing, **fields):
    thing.item.update(fields)
    return thing


def after(_, thing):
    return thing


def kept_automatic_snapshot(c, d):
    disk = c.disk("data", owner=DEAD, DeleteAutoSnapshot=True)
    return after(c.snapshot("auto", disk, SnapshotType="auto", tags=KEEP), disk)


def office(cloud):
    return cloud.vswitch("office", cloud.vpc("office"))


# Each takes the cloud and a dead cluster, and returns what must then stay.
STAYS = {
    "a protected installer's balancer": lambda c, d: changed(d.external, DeleteProtection="on"),
    "protection with a person's reason": lambda c, d: changed(d.router, ModificationProtectionReason="demo on Monday"),
    "a reused balancer": lambda c, d: c.service_balancer(
        DEAD, {"kubernetes.reused.by.user": "true"}, DeleteProtection="off", ModificationProtectionStatus=""
    ),
    "a handmade balancer before its machines": lambda c, d: c.balancer("mine", backends=[d.master]),
    "a balancer with a live backend": lambda c, d: after(d.router.backends.append(running(c)), d.router),
    "a protected gateway": lambda c, d: changed(d.gateway, DeletionProtection=True),
    "a protected address": lambda c, d: c.eip("x", owner=DEAD, DeletionProtection=True),
    "the gateway of a kept address": lambda c, d: after(c.eip("x", d.gateway, tags=KEEP), d.gateway),
    "an address that another's balancer has": lambda c, d: c.eip("x", c.balancer("mine"), owner=DEAD),
    "an address of an unlisted holder": lambda c, d: c.eip("x", owner=DEAD, InstanceType="HaVip", InstanceId="havip-1"),
    "a service's address": lambda c, d: c.eip("x", owner=DEAD, ServiceManaged=1),
    "a service's security group": lambda c, d: c.security_group("x", d.vpc, ServiceManaged=True),
    "the way out of a database": lambda c, d: after(c.interface("db", d.vswitch, ServiceManaged=True), d.gateway),
    "the network of a stranger": lambda c, d: after(c.instance("bastion", d.vswitch), d.vswitch),
    "the role of a stranger": lambda c, d: after(c.instance("bastion", office(c), role=d.role), d.role),
    "a group that a live group names": rule_of_a_live_group,
    "a group that an unseen group names": foreign_rule,
    "a subscription instance": lambda c, d: changed(d.master, InstanceChargeType="PrePaid"),
    "a subscription disk": lambda c, d: c.disk("x", owner=DEAD, DiskChargeType="PrePaid"),
    "a subscription address": lambda c, d: c.eip("x", owner=DEAD, ChargeType="PrePaid"),
    "a subscription balancer": lambda c, d: changed(d.external, PayType="PrePay"),
    "a subscription gateway": lambda c, d: changed(d.gateway, InstanceChargeType="PrePaid"),
    "a person's disk on its machine": lambda c, d: c.disk("mine", d.master),
    "the machine of a kept disk": lambda c, d: after(
        c.disk("x", d.master, DeleteWithInstance=True, tags=KEEP), d.master
    ),
    "a disk on a live machine": lambda c, d: c.disk("x", running(c), owner=DEAD),
    "a backup of its disk": lambda c, d: c.snapshot("backup", d.volume),
    "the snapshot of an image": lambda c, d: changed(d.snapshot, Usage="image"),
    "the snapshot of another's disk": lambda c, d: after(c.disk("mine", source=d.snapshot), d.snapshot),
    "the disk of a kept automatic snapshot": kept_automatic_snapshot,
    "a default VPC": lambda c, d: changed(d.vpc, IsDefault=True),
    "another account's VPC": lambda c, d: changed(d.vpc, OwnerId=42),
    "a VPC in a wider network": lambda c, d: changed(d.vpc, CenStatus="Attached"),
    "a vSwitch that is lent": lambda c, d: changed(d.vswitch, ShareType="Sharing"),
    "a vSwitch that is borrowed": lambda c, d: changed(d.vswitch, ShareType="Shared"),
    "the default resource group": lambda c, d: c.resource_group("default", DisplayName=DEAD),
    "a policy that a user has": lambda c, d: after(c.attach(d.policy, "ops@ci.onaliyun.com"), d.policy),
    "a policy that another role has": lambda c, d: after(c.attach(d.policy, c.role("Deployer")), d.policy),
    "a service-linked role": lambda c, d: c.role("AliyunServiceRoleForNatgw", owner=DEAD),
    "a kept role": lambda c, d: c.role(f"{DEAD}-role-worker", tags=KEEP),
    "a kept policy": lambda c, d: c.policy(f"{DEAD}-policy-worker", tags=KEEP),
    "a kept bucket": lambda c, d: c.bucket(f"{DEAD}-bootstrap", tags=KEEP),
    "a kept zone": lambda c, d: c.zone("x.example.test", [d.vpc], tags=KEEP),
    "a kept resource group": lambda c, d: c.resource_group(f"{DEAD}-other", tags=KEEP),
    "a zone that serves a live VPC": lambda c, d: c.zone("x.example.test", [running(c).needs[0].vpc], group=d.group),
    "a locked record": lambda c, d: changed(d.api, Locked=True),
    "a record that a namesake took over": lambda c, d: changed(
        d.api, Value=after(running(c), c.balancer(f"{LIVE}-slb-external", owner=LIVE)).address
    ),
}


@pytest.mark.parametrize("situation", STAYS)
def test_what_stays(cloud, doomed, situation):
    thing = STAYS[situation](cloud, install(cloud, DEAD))
    control = cloud.role("dead-fffff-role-master")

    found = doomed()
    assert control.id in found
    assert thing.id not in found


@pytest.mark.parametrize(
    ("action", "permission", "members"),
    [
        ("ListTagResources", "ram:ListTagResources", ["role", "policy"]),
        ("GetBucketTags", "oss:GetBucketTagging", ["bucket"]),
    ],
)
def test_unreadable_tags_are_not_no_tags(cloud, product, doomed, action, permission, members):
    dead = install(cloud, DEAD)
    cloud.fail(action, "AccessDenied", 403)

    found = doomed()
    for thing in (getattr(dead, member) for member in members):
        assert thing.id not in found
        assert permission in product.row(thing.id)["reason"]


@pytest.mark.parametrize(
    ("action", "member"),
    [
        ("ListPolicyAttachments", "policy"),
        ("ListPolicyAttachments", "role"),
        ("DescribeInstanceRamRole", "role"),
        ("DescribeSecurityGroupReferences", "workers"),
        ("DescribeVServerGroups", "vswitch"),
        ("DescribeZoneInfo", "vpc"),
    ],
)
def test_unreadable_links_hold_what_they_could_lead_to(cloud, doomed, action, member):
    thing = getattr(install(cloud, DEAD), member)
    cloud.fail(action, "Forbidden.RAM", 403)
    assert thing.id not in doomed()


def test_a_zone_bound_outside_the_scanned_regions_is_held(cloud, scan):
    cloud.zone("x.example.test", [cloud.vpc("far", region=OTHER_REGION)])
    (zone,) = scan(regions=[REGION]).resources
    assert "cannot see" in zone.hold


def test_only_openshifts_names_can_dangle(cloud, product):
    server = cloud.instance("www", office(cloud), PublicIpAddress={"IpAddress": ["47.9.9.1"]})
    zone = cloud.zone("corp.test", [server.needs[0].vpc])
    cloud.private_record(zone, "api", server.interface.item["PrivateIpAddress"])
    cloud.private_record(zone, "api.office", "192.168.1.1")
    for label, address in {"api.gone": "47.9.9.2", "*.apps.gone": "47.9.9.3", "*.apps.single": "47.9.9.1"}.items():
        cloud.public_record(label, address)
    for label in ("www", "api", "api.staging"):
        cloud.public_record(label, "47.9.9.4")

    def reported(**keys):
        product.configure(cloud.entry(**keys))
        product.audit()
        return {(row["name"], row["action"]) for row in product.rows()}

    assert reported() == {("api.gone.example.test", "report"), ("*.apps.gone.example.test", "report")}
    assert reported(regions=[REGION]) == set()
    cloud.fail("DescribeEipAddresses", "Forbidden.RAM", 403)
    assert reported() == set()


def test_detached_disks_and_addresses_are_idle(cloud, scan):
    install(cloud, LIVE)
    idle = {cloud.disk("spare").id, cloud.eip("spare").id, cloud.zone("unbound.test").id}
    assert {one.id for one in scan().resources if Flag.IDLE in one.flags} == idle


@pytest.mark.parametrize("kind", ["dns-record", "private-record", "private-zone"])
def test_what_was_repointed_after_the_scan_is_not_deleted(cloud, scan, connect, kind):
    records = [
        cloud.public_record("api.dead", "47.1.1.1"),
        cloud.private_record(cloud.zone("a.test"), "api", "10.0.1.1"),
    ]
    zone = cloud.zone("b.test")
    resource = [one for one in scan().resources if one.kind == kind][-1]
    for record in records:
        record.item["Value"] = "47.2.2.2"
    zone.vpcs.append(cloud.vpc("new"))

    with writes_permitted(lambda operation: None), pytest.raises(CloudError, match="after the scan"):
        CLOUD.kind[kind].delete(connect(), resource)
    assert cloud.writes() == []
