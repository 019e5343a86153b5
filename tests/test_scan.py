import pytest

from auditor.clouds.account import Account
from auditor.clouds.errors import Denied, NotOffered, Throttled, Unavailable
from auditor.scan import scan_account
from tests.simulation.clock import VirtualRuntime


def scan(cloud, failing="", error=None, **keys):
    def fault(call):
        if failing and call.kind == failing:
            raise error

    cloud.fault = fault
    return scan_account(Account(**cloud.entry(**keys)), VirtualRuntime())


def test_machines_are_listed_in_every_region_but_the_skipped(cloud):
    cloud.add("machine", "m", region="south")
    cloud.add("volume", "v", region="south")
    assert [one.id for one in scan(cloud, regions=["north"]).resources] == ["m"]
    assert not scan(cloud, skip_regions=["south"]).resources


@pytest.mark.parametrize("error", [Denied("no"), Throttled("slow"), Unavailable("503"), KeyError("surprise")])
def test_a_failed_listing_is_a_gap_and_the_rest_is_listed(cloud, error):
    cloud.add("volume", "v")
    inventory = scan(cloud, "bucket", error)
    (gap,) = inventory.gaps
    assert (gap.kind, len(inventory.resources)) == ("bucket", 1)
    assert "list-bucket" in gap.remedy and "skip_kinds" in gap.remedy
    assert not scan(cloud, "bucket", error, skip_kinds=["bucket"]).gaps


def test_a_service_that_is_not_offered_is_a_note(cloud):
    inventory = scan(cloud, "bucket", NotOffered("not in the catalog"))
    assert not inventory.gaps and "bucket is not offered" in inventory.notes[0]


def test_unreadable_tags_are_a_gap_that_hides_no_resource(cloud):
    cloud.add("bucket", "b", tags_error="denied")
    assert [gap.tags_only for gap in scan(cloud).gaps] == [True]


def test_a_misspelt_region_is_a_gap(cloud):
    assert "did you mean 'north'" in scan(cloud, regions=["nroth"]).gaps[0].cause
