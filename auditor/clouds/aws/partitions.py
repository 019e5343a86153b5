"""AWS's separate worlds: each has its own credentials, ARNs and console."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Partition:
    name: str
    region_prefix: str
    global_region: str  # where IAM's and Route 53's tags are indexed
    console: str


PARTITIONS = {
    partition.name: partition
    for partition in (
        Partition("aws-us-gov", "us-gov-", "us-gov-west-1", "console.amazonaws-us-gov.com"),
        Partition("aws-cn", "cn-", "cn-northwest-1", "console.amazonaws.cn"),
        Partition("aws", "", "us-east-1", "console.aws.amazon.com"),
    )
}


def partition_of(region: str) -> Partition:
    return next(partition for partition in PARTITIONS.values() if region.startswith(partition.region_prefix))
