import json

import pytest

from tests.support.memory_cloud import DEAD, small_cluster

WHY = ("--reason", "under <b>study</b>")


@pytest.fixture(autouse=True)
def members(product, cloud):
    product.configure(cloud.entry())
    return small_cluster(cloud)


def test_a_kept_cluster_stays_is_reported_and_goes_after_the_undo(product, cloud, cli, members):
    product.audit()
    result = cli("keep", DEAD, "--until", "2999-01-02", *WHY, "--by", "qe")
    assert (result.status, result.stderr) == (0, "")
    assert f"{DEAD}  2999-01-02 23:59 UTC  qe  under" in cli("keep", "--list").stdout
    product.collect()
    assert set(cloud.things) == members
    assert {row["reason"] for row in product.rows()} == {"qe keeps it until 2999-01-02 23:59 UTC: under <b>study</b>"}
    assert "under <b>study" not in (product.out / "report.html").read_text()
    assert cli("keep", DEAD.upper(), "--undo").status == 0
    assert cli("keep").stdout == "No keep is in force.\n"
    product.collect()
    assert not cloud.things


def test_a_kept_resource_stays_alone_until_its_time(product, cloud, cli):
    cloud.add("volume", "vol-1", owner=DEAD)
    cli("keep", "vol-1", "--until", "1d", *WHY)
    assert json.loads(cli("keep", "vol-1", "--until", "3d", *WHY, "--json").stdout)["replaced"]["target"] == "vol-1"
    product.runtime.advance(days=2)
    product.collect()
    assert list(cloud.things) == ["vol-1"]
    product.runtime.advance(days=2)
    product.collect()
    assert not cloud.things


def test_an_unknown_id_is_kept_with_a_warning(product, cli):
    product.audit()
    result = cli("keep", "dead-dddd", "--until", "7d", *WHY)
    assert result.status == 0 and "may keep nothing" in result.stderr and f"did you mean '{DEAD}'" in result.stderr
    assert [keep["target"] for keep in json.loads(cli("--json", "keep").stdout)] == ["dead-dddd"]


@pytest.mark.parametrize(
    ("args", "status", "cause"),
    [
        (["x"], 2, "write `keep ID"),
        (["x", "--until", "7d"], 2, "write `keep ID"),
        (["x", "--undo", "--until", "7d", *WHY], 2, "write `keep ID"),
        (["--undo"], 2, "write `keep ID"),
        (["x", "--until", "2020-01-01", *WHY], 2, "has passed"),
        (["x", "--until", "01/02/2999", *WHY], 2, "ambiguous"),
        (["x", "--until", "7d", "--reason", " "], 2, "--reason takes one line"),
        (["", "--until", "7d", *WHY], 2, "ID takes one line"),
        (["x", "--undo"], 1, "there is no keep on 'x'"),
    ],
)
def test_a_mistake_stores_nothing(cli, args, status, cause):
    result = cli("keep", *args)
    assert result.status == status and cause in result.stderr
    assert cli("keep", "--json").stdout == "[]\n"
