import time


def until(condition, seconds=200):
    """Returns the first true result. The patience is for a loaded machine."""
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "it did not happen in time"
        time.sleep(0.05)
    return result
