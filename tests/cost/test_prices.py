import json
from dataclasses import replace
from pathlib import Path

import pytest
from pydantic import ValidationError

from auditor import clouds
from auditor.clouds.account import Account
from auditor.clouds.base import Identity
from auditor.clouds.errors import Denied
from auditor.config.reporting import PriceOverrides
from auditor.cost import load_prices
from auditor.cost.refresh import refresh_prices
from auditor.cost.tables import PriceTable, shipped_table
from auditor.errors import AuditorError
from auditor.runtime import Runtime
from tests.report.runs import PAPER, resource

SHIPPED = {
    "source": "The paper price list",
    "date": "2020-01-01",
    "reference_region": "north",
    "regions": {
        "north": {"hourly": {"instance/big": 0.2, "address": 0.005}, "monthly": {"volume": 0.1, "volume/fast": 0.3}},
        "south": {"hourly": {"instance/big": 0.3}},
    },
}


@pytest.fixture
def book(tmp_path, monkeypatch):
    for module in ("prices", "refresh"):
        monkeypatch.setattr(f"auditor.cost.{module}.shipped_table", lambda cloud: PriceTable(**SHIPPED))
    return lambda **rates: load_prices({"paper": PriceOverrides(**rates)} if rates else {}, tmp_path)


def using(*usage, region="north", kind="volume"):
    return resource("r", kind, region=region, usage=usage)


@pytest.mark.parametrize(
    ("priced", "expected"),
    [
        (using(("instance/big", 1)), (146.0, "")),
        (using(("instance/big", 1), region="south"), (219.0, "")),
        (using(("instance/big", 2), ("volume/fast", 100)), (322.0, "")),
        (using(("volume/slow/old", 100)), (10.0, "")),
        (using(("volume/fast", 100), region="south"), (30.0, "price of north")),
        (using(("address", 1), region="global"), (3.65, "")),
        (using(("instance/huge", 1)), (None, "no price for instance/huge")),
        (using(("volume", 100), ("gpu", 1)), (None, "no price for gpu")),
        (using(), (0.0, "")),
        (resource("r", "subnet"), (0.0, "")),
        (resource("r", "bucket"), (None, "its usage is not known")),
    ],
)
def test_a_month_of_usage(book, priced, expected):
    assert book().monthly(priced) == expected


def test_the_config_wins_and_its_region_wins_more(book):
    prices = book(monthly={"volume": 1, "gpu": 0}, regions={"south": {"hourly": {"volume": 0.01}}})
    assert prices.monthly(using(("volume/slow", 10))) == (10.0, "price from the config")
    assert prices.monthly(using(("volume/slow", 10), region="south")) == (73.0, "price from the config")
    assert prices.monthly(using(("volume/fast", 10))) == (3.0, "")
    assert prices.monthly(using(("gpu", 1)))[0] == 0
    assert prices.sources("paper") == ["Rates under prices.paper in the config", "The paper price list (2020-01-01)"]


def test_a_cloud_without_a_table_says_how_to_price_it(tmp_path):
    prices = load_prices({}, tmp_path)
    assert prices.monthly(using(("volume", 1)))[0] is None
    assert "set rates under prices.paper" in prices.sources("paper")[0]


@pytest.mark.parametrize("rate", [-1, float("nan"), float("inf"), True, "cheap"])
def test_a_rate_is_a_plain_amount(rate):
    with pytest.raises(ValidationError):
        PriceOverrides(hourly={"volume": rate})


def test_an_item_has_one_price():
    with pytest.raises(ValidationError, match="both an hourly and a monthly"):
        PriceOverrides(hourly={"volume": 1}, monthly={"volume": 2})


def test_every_shipped_table_loads_with_its_source_and_reference_region():
    names = [path.parent.name for path in Path(clouds.__file__).parent.glob("*/prices.yaml")]
    assert names
    for table in map(shipped_table, names):
        assert table.source and table.reference_region in table.regions


@pytest.fixture
def refresh(tmp_path, monkeypatch):
    class Session:
        def __init__(self, account, caller):
            self.account = account

        def identify(self):
            return Identity("1", ("north", "south", "east"))

    def run(fetch, *accounts):
        monkeypatch.setitem(clouds._registered, "paper", replace(PAPER, connect=Session, fetch_prices=fetch))
        entries = [Account(cloud="paper", **entry) for entry in accounts or [{"name": "ci"}]]
        return refresh_prices(entries, tmp_path, Runtime())

    return run


def flat(usd):
    return lambda session, regions: {region: {"hourly": {"instance/big": usd}} for region in regions}


def test_refreshed_prices_win_and_the_shipped_ones_fill_in(book, refresh):
    table = refresh(flat(1.0), {"name": "ci", "skip_regions": ["east"]})
    assert sorted(table.regions) == ["north", "south"]
    assert book().monthly(using(("instance/big", 1), ("volume", 10))) == (731.0, "")
    assert book().sources("paper")[0] == f"The Paper price API ({table.date})"


def test_a_newer_shipped_table_wins_over_an_old_refresh(book, refresh, tmp_path):
    refresh(flat(1.0))
    path = tmp_path / "prices/paper.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), "date": "2019-01-01"}))
    assert book().monthly(using(("instance/big", 1)))[0] == 146


def denied(session, regions):
    if session.account.name == "billing":
        return flat(2.0)(session, regions)
    raise Denied("access denied", "pricing:Read")


def test_the_first_account_that_may_read_prices_serves_all(book, refresh):
    table = refresh(denied, {"name": "ci", "regions": ["south"]}, {"name": "billing", "regions": ["north"]})
    assert sorted(table.regions) == ["north", "south"]


@pytest.mark.parametrize(
    ("fetch", "cause"), [(denied, "it needs pricing:Read"), (lambda *_: {}, "no prices"), (flat(-1.0), "unusable")]
)
def test_a_failed_refresh_keeps_the_last_one(book, refresh, fetch, cause):
    refresh(flat(1.0))
    with pytest.raises(AuditorError, match=cause):
        refresh(fetch)
    assert book().monthly(using(("instance/big", 1)))[0] == 730


@pytest.mark.parametrize("content", [b"{", b"[]", b"\0\0\0", b"[" * 1000], ids=range(4))
def test_a_damaged_refresh_is_a_note(book, tmp_path, content):
    (tmp_path / "prices").mkdir()
    (tmp_path / "prices/paper.json").write_bytes(content)
    assert book().monthly(using(("instance/big", 1)))[0] == 146
    assert "paper.json" in book().sources("paper")[-1]
