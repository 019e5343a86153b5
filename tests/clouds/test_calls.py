import pytest

from auditor.clouds.calls import THROTTLED_TRIES, Caller, RateLimit
from auditor.clouds.errors import OutOfTime, Throttled
from auditor.runtime import Deadline
from tests.simulation.clock import VirtualRuntime

LIMIT = RateLimit("reads", burst=20, per_second=10)


@pytest.fixture
def clock():
    return VirtualRuntime()


def test_half_of_the_clouds_limit_is_taken(clock):
    caller = Caller(clock, Deadline(clock, 100))
    with clock.pool(8) as pool:
        pool.map(lambda _: caller.call("List", lambda: None, limit=LIMIT, write=False), range(110))
    assert clock.time == pytest.approx((110 - 10) / 5)


def test_retries_back_off_and_are_bounded(clock):
    times = []

    def send():
        times.append(clock.time)
        raise Throttled("slow down")

    with pytest.raises(Throttled):
        Caller(clock, Deadline(clock, 1000)).call("List", send, limit=LIMIT, write=False)
    assert len(times) == THROTTLED_TRIES and times[-1] - times[-2] > 10 * (times[1] - times[0])


def test_nothing_is_sent_after_the_deadline(clock):
    caller, sent = Caller(clock, Deadline(clock, 2.1)), []
    with pytest.raises(OutOfTime):
        while True:
            caller.call("List", lambda: sent.append(clock.time), limit=LIMIT, write=False)
    assert len(sent) == 20 and clock.time < 2.1
