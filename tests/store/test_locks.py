import subprocess
import sys
import time

import pytest
import sqlalchemy as sa

from auditor.store.database import open_store
from auditor.store.locks import account_locks
from tests.store.postgres import postgres
from tests.support.memory_cloud import small_cluster
from tests.support.waiting import until

HOLD = """
import pathlib, sys
from auditor.store.database import open_store
from auditor.store.locks import account_locks
with open_store(sys.argv[1] if "://" in sys.argv[1] else pathlib.Path(sys.argv[1])) as store:
    locks = account_locks(store)
    print(locks.acquire("aws/1"), flush=True), input()
"""


@pytest.fixture
def locks(store):
    locks = account_locks(store)
    yield locks
    locks.release()


def lose_locks(store):
    if store.file:
        for file in store.file.parent.glob("*.lock"):
            file.unlink()
    else:
        postgres().end_lock_holders()


def test_an_account_has_one_holder_until_it_lets_go(store, locks):
    other = account_locks(store)
    assert other.acquire("aws/1") and other.acquire("aws/1")
    assert (locks.acquire("aws/1"), locks.acquire("aws/2")) == (False, True)
    assert locks.intact() and other.intact()
    other.release()
    assert locks.acquire("aws/1")


def test_a_lock_lapses_when_its_holder_is_killed(state, locks):
    start = [sys.executable, "-c", HOLD, str(state)]
    with subprocess.Popen(start, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"True\n"
        assert not locks.acquire("aws/1")
        holder.kill()
    until(lambda: locks.acquire("aws/1"))


def test_a_lost_lock_stays_lost(store, locks):
    assert locks.acquire("aws/1")
    lose_locks(store)
    other = account_locks(store)
    assert other.acquire("aws/1")
    assert [locks.intact() for _ in range(3)] == [False] * 3
    other.release()


def test_a_locked_account_is_left_alone(state, locks, product, cloud):
    small_cluster(cloud)
    product.configure(cloud.entry(), state=str(state))
    locks.acquire("memory/1")
    assert [problem.topic for problem in product.collect().problems] == ["lock"] and not cloud.writes()
    locks.release()
    assert product.collect().complete and not cloud.things


def test_a_lost_lock_stops_the_collection(state, store, product, cloud):
    small_cluster(cloud, machines=1)
    product.configure(cloud.entry(), state=str(state), dead=["dead-ddddd"])
    cloud.fault = lambda call: lose_locks(store) if call.write else None
    run = product.collect()
    assert any("lock was lost" in problem.text for problem in run.problems)
    assert [call.kind for call in cloud.writes()] == ["machine"]


@pytest.mark.postgres
def test_a_server_that_ends_idle_sessions_leaves_the_locks():
    with open_store(postgres().new_database()) as store:
        name = store.engine.url.database
        postgres().execute(f"ALTER DATABASE {name} SET idle_session_timeout = '2s'")
        store.engine.dispose()
        locks = account_locks(store)
        assert locks.acquire("aws/1")
        with store.engine.connect() as connection:
            assert connection.scalar(sa.text("SHOW idle_session_timeout")) == "2s"
        time.sleep(2.5)
        assert locks.intact()
        locks.release()
