"""Results go to standard output. Progress goes to standard error: bars on a terminal, log lines elsewhere."""

import logging
import re
import signal
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from auditor.progress import Progress
from auditor.runtime import Runtime

if TYPE_CHECKING:
    from rich.progress import TaskID

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A name or tag must not be able to drive the terminal."""
    return _CONTROL.sub("?", text)


def say(*lines: str, error: bool = False) -> None:
    stream = sys.stderr if error else sys.stdout
    text = printable("".join(f"{line}\n" for line in lines))
    stream.write(text.encode(stream.encoding or "utf-8", "replace").decode(stream.encoding or "utf-8"))
    stream.flush()


def say_json(value: Any) -> None:
    from pydantic_core import to_json

    sys.stdout.write(to_json(value, indent=2, ensure_ascii=True).decode() + "\n")


def columns(rows: Iterable[Sequence[str]], indent: str = "") -> list[str]:
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record), error=True)


def start_logging(verbose: bool, formatter: logging.Formatter | None = None) -> None:
    """Only our own loggers: an SDK's debug output can hold credentials."""
    terminal, handler = sys.stderr.isatty() and formatter is None, _Lines()
    layout = "%(message)s" if terminal else "%(asctime)s %(levelname)s %(message)s"
    plain = logging.Formatter(layout, "%Y-%m-%dT%H:%M:%SZ")
    plain.converter = time.gmtime
    handler.setFormatter(formatter or plain)
    logger = logging.getLogger("auditor")
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.DEBUG if verbose else logging.WARNING if terminal else logging.INFO)
    if not logging.root.handlers:
        logging.root.addHandler(logging.NullHandler())


class Bars(Progress):
    """Draws nothing off a terminal."""

    def __init__(self) -> None:
        self._bars: Any = None
        self._tasks: dict[str, TaskID] = {}

    def update(self, stage: str, done: int, total: int) -> None:
        if not sys.stderr.isatty():
            return
        if self._bars is None:
            from rich import console, progress

            layout = ("{task.description:<10}", progress.BarColumn(), progress.MofNCompleteColumn())
            self._bars = progress.Progress(*layout, console=console.Console(stderr=True), transient=True)
            self._bars.start()
        if stage not in self._tasks:
            self._tasks[stage] = self._bars.add_task(stage)
        self._bars.update(self._tasks[stage], completed=done, total=total)

    def close(self) -> None:
        if self._bars is not None:
            self._bars.stop()
        self._bars, self._tasks = None, {}


@contextmanager
def stopping_on_signals(runtime: Runtime) -> Iterator[None]:
    """The first SIGTERM or Ctrl-C lets the calls in flight finish and the report be written; the second does not."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        runtime.stop()

    earlier = {number: signal.signal(number, stop) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
