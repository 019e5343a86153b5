"""The list calls, each with its largest page. Kinds read each other's, so they stand together."""

from auditor.clouds.alibaba.paging import Query
from auditor.clouds.alibaba.services import ECS, PRIVATE_DNS, PUBLIC_DNS, RAM, RESOURCE_MANAGER, SLB, VPC


def _ecs(action: str, path: str, id: str, size: int) -> Query:
    return Query(ECS(action), path, id, size, by="NextToken", size_parameter="MaxResults")


INSTANCES = _ecs("DescribeInstances", "Instances.Instance", "InstanceId", 100)
DISKS = _ecs("DescribeDisks", "Disks.Disk", "DiskId", 500)
SNAPSHOTS = _ecs("DescribeSnapshots", "Snapshots.Snapshot", "SnapshotId", 100)
INTERFACES = _ecs("DescribeNetworkInterfaces", "NetworkInterfaceSets.NetworkInterfaceSet", "NetworkInterfaceId", 500)
SECURITY_GROUPS = _ecs("DescribeSecurityGroups", "SecurityGroups.SecurityGroup", "SecurityGroupId", 100)
GROUP_RULES = _ecs("DescribeSecurityGroupAttribute", "Permissions.Permission", "SecurityGroupRuleId", 1000)
GROUP_REFERENCES = Query(
    ECS("DescribeSecurityGroupReferences"), "SecurityGroupReferences.SecurityGroupReference", by=""
)
INSTANCE_ROLES = Query(ECS("DescribeInstanceRamRole"), "InstanceRamRoleSets.InstanceRamRoleSet", "InstanceId", 50)
ACCOUNT_LIMITS = Query(ECS("DescribeAccountAttributes"), "AccountAttributeItems.AccountAttributeItem", by="")

VPCS = Query(VPC("DescribeVpcs"), "Vpcs.Vpc", "VpcId", 50)
VSWITCHES = Query(VPC("DescribeVSwitches"), "VSwitches.VSwitch", "VSwitchId", 50)
NAT_GATEWAYS = Query(VPC("DescribeNatGateways"), "NatGateways.NatGateway", "NatGatewayId", 50)
EIPS = Query(VPC("DescribeEipAddresses"), "EipAddresses.EipAddress", "AllocationId")

BALANCERS = Query(SLB("DescribeLoadBalancers"), "LoadBalancers.LoadBalancer", "LoadBalancerId")
SERVER_GROUPS = Query(SLB("DescribeVServerGroups"), "VServerGroups.VServerGroup", by="")

ROLES = Query(RAM("ListRoles"), "Roles.Role", "RoleName", 1000, by="Marker", size_parameter="MaxItems")
POLICIES = Query(
    RAM("ListPolicies"),
    "Policies.Policy",
    "PolicyName",
    1000,
    by="Marker",
    size_parameter="MaxItems",
    fixed={"PolicyType": "Custom"},
)
RAM_TAGS = Query(RAM("ListTagResources"), "TagResources", by="NextToken")
# Unlike RAM's own calls, this one shows the attachments that are scoped to a resource group.
ATTACHMENTS = Query(RESOURCE_MANAGER("ListPolicyAttachments"), "PolicyAttachments.PolicyAttachment")
RESOURCE_GROUPS = Query(
    RESOURCE_MANAGER("ListResourceGroups"),
    "ResourceGroups.ResourceGroup",
    "Id",
    fixed={"IncludeTags": "true"},
    gone_states=("PendingDelete", "Deleted"),
)

PRIVATE_ZONES = Query(PRIVATE_DNS("DescribeZones"), "Zones.Zone", "ZoneId")
PRIVATE_RECORDS = Query(PRIVATE_DNS("DescribeZoneRecords"), "Records.Record", "RecordId")
DOMAINS = Query(PUBLIC_DNS("DescribeDomains"), "Domains.Domain", "DomainName")
PUBLIC_RECORDS = Query(PUBLIC_DNS("DescribeDomainRecords"), "DomainRecords.Record", "RecordId", 500)
