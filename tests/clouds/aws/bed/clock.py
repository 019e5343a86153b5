"""A clock that a test can push past a deadline at a chosen call, however slow the machine is."""

from tests.support.product import HurriedRuntime


class SkippingRuntime(HurriedRuntime):
    skipped = 0

    def skip(self, seconds):
        self.skipped += seconds

    def monotonic(self):
        return super().monotonic() + self.skipped
