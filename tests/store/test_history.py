from dataclasses import replace
from datetime import datetime, timedelta, timezone

from auditor.model import Claim, ClusterRecord, Evidence, History, ResourceRecord
from auditor.store.firings import claim_firing, last_firing
from auditor.store.history import load_history, mark_collecting, save_history

NOW = datetime(2030, 1, 1, 12, 0, 0, 5, tzinfo=timezone(timedelta(hours=-5)))
LATER = NOW + timedelta(days=1)
PROVED = ResourceRecord(NOW, LATER, ("a", "b"), Claim("a", Evidence.NETWORK, ("port ž", "net")), "marks", ("net",))
CLUSTER = ClusterRecord(NOW, LATER, NOW, None, True, True, False, True, "uuid")
BOTH = History(
    {"one": {"x": PROVED, "y": ResourceRecord(NOW)}, "two": {"x": ResourceRecord(LATER)}},
    {"a": {"one": CLUSTER, "two": ClusterRecord(NOW, NOW)}},
)


def test_history_comes_back_unchanged(engine):
    save_history(engine, History(), BOTH, ["one", "two"])
    assert load_history(engine, ["one", "two"]) == BOTH


def test_a_shard_writes_its_own_accounts_and_reads_the_clusters_of_all(engine):
    save_history(engine, History(), BOTH, ["one", "two"])
    changed = replace(CLUSTER, has_machines=False)
    save_history(engine, BOTH, History({"one": {"x": PROVED}}, {"a": {"one": changed, "two": changed}}), ["one"])
    clusters = {"a": {"one": changed, "two": ClusterRecord(NOW, NOW)}}
    assert load_history(engine, ["one"]) == History({"one": {"x": PROVED}}, clusters)
    assert load_history(engine, ["two"]).resources == {"two": BOTH.resources["two"]}


def test_the_start_of_a_collection_is_noted_once(engine):
    save_history(engine, History(), BOTH, ["one", "two"])
    for moment in (NOW, LATER):
        mark_collecting(engine, ["a"], ["one"], moment)
    records = load_history(engine, []).clusters["a"]
    assert (records["one"].collecting_since, records["two"].collecting_since) == (NOW, None)


def test_a_firing_is_claimed_once_and_forgotten_with_its_timetable(engine):
    assert last_firing(engine, "job", "nightly", NOW) == last_firing(engine, "job", "nightly", LATER) == NOW
    assert [claim_firing(engine, "job", NOW, LATER) for _ in range(2)] == [True, False]
    assert last_firing(engine, "job", "nightly", NOW) == LATER
    assert last_firing(engine, "job", "weekly", NOW) == NOW
