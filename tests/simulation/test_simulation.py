"""A quick share of `make simulate`."""

import pytest

from tests.simulation.history import History
from tests.simulation.mutations import MUTATIONS
from tests.simulation.world import Violation


@pytest.mark.parametrize("first", range(0, 100, 25))
def test_no_history_breaks_an_invariant(tmp_path, first):
    tallies = []
    for seed in range(first, first + 25):
        try:
            tallies.append(History(seed, tmp_path).play())
        except Violation as violation:
            pytest.fail(f"{violation}; replay it with `make simulate SEED={seed}`")
    assert sum(tally.deleted for tally in tallies) > 100


def test_a_seed_replays_exactly(tmp_path):
    first, second = History(3, tmp_path), History(3, tmp_path)
    assert first.play() == second.play() and first.clock.time == second.clock.time


def test_the_simulation_notices_a_missing_guard(tmp_path):
    with MUTATIONS["keep pack"](), pytest.raises(Violation):
        for seed in range(100):
            History(seed, tmp_path).play()
