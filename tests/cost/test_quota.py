from auditor.cost import quota_usage
from auditor.model import Quota
from tests.report.runs import leak, resource, run_of


def usage(quota, entries, others=(), deleted=()):
    run = run_of(entries, others=others, quotas=[quota])
    return [(use.sentence, use.used) for use in quota_usage(run.inventory, run.plan, deleted)]


VPCS = Quota("ci", "north", "VPCs", 20, ("network",))


def test_only_that_account_region_and_kind_count():
    leaks = [leak(f"n{n}", "network") for n in range(14)]
    leaks += [leak("far", "network", region="south"), leak("theirs", "network", account="qe"), leak("v")]
    assert usage(VPCS, leaks, [resource("live", "network")]) == [("leaks hold 14 of 20 VPCs in north", 15)]


def test_a_global_limit_sums_a_measure_over_regions_and_trusts_the_clouds_total():
    quota = Quota("ci", "global", "GB", 2000, ("volume",), used=1900, measure="gb")
    leaks = [leak("a", data={"gb": 700}), leak("b", region="south", data={"gb": 500}), leak("no-size")]
    assert usage(quota, leaks) == [("leaks hold 1,200 of 2,000 GB", 1900)]


def test_what_was_deleted_is_free_again():
    leaks = [leak("a", "network"), leak("b", "network")]
    assert usage(VPCS, leaks, deleted=[leaks[0].resource.key]) == [("leaks hold 1 of 20 VPCs in north", 1)]


def test_no_limit_is_no_quota():
    assert usage(Quota("ci", "north", "VPCs", -1, ("network",)), [leak("a", "network")]) == []
