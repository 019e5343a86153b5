"""The digest's sentences, which its plain text and its HTML share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from auditor.causes import CAUSES, UNKNOWN
from auditor.model import State
from auditor.report.digest import Digest
from auditor.report.figures import Slice, by_cause, grouped, tally
from auditor.report.wording import count, day, money, some, when

METHOD = (
    "Estimates from on-demand list prices in USD. A leak counts once, for the hours that it existed in the period. "
    "The attached file lists every one."
)


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    unit: str
    lines: Sequence[tuple[str, str, str]]  # title, detail, amount
    more: int


def subject(digest: Digest) -> str:
    span = f"the {digest.period} to {day(digest.end, digest.zone)}"
    if not digest.runs:
        return f"Cloud leaks: no run in {span}"
    amount = count(digest.spend.resources, "resource") if digest.spend.price is None else money(digest.spend.usd)
    missed = f"{count(len(digest.missed), 'night')} missed" if digest.missed else ""
    return "Cloud leaks: " + ", ".join(filter(None, [f"{amount} in {span}", digest.comparison, missed]))


def headline(digest: Digest) -> str:
    span = f"in the last {digest.period}"
    if not digest.spend.resources:
        return f"No leaks {span}" if digest.runs else f"No run {span}"
    if digest.spend.price is None:
        return f"{count(digest.spend.resources, 'resource')} leaked {span}"
    return f"Leaks cost {money(digest.spend.usd)} {span}"


def alerts(digest: Digest) -> list[str]:
    lines = []
    for accounts, nights in grouped(digest.missed, lambda missed: tuple(missed[1])).items():
        dates = some([f"{night:%a} {night.day} {night:%b}" for night, _ in nights], 14)
        lines.append(f"No scan of {some(list(accounts))} on {dates}." if accounts else f"No run on {dates}.")
    if doubtful := [leak for leak in digest.leaks if leak.verdict == State.UNKNOWN]:
        total = tally(doubtful, digest.spent)
        cost = f" ({money(total.usd)})" if total.usd else ""
        lines.append(f"The figures include {count(total.clusters, 'cluster')}{cost} that could not be judged.")
    return [*lines, *digest.warnings]


def sections(digest: Digest) -> list[Section]:
    def due(part: Slice) -> str:
        moment = part.leaks[0].due
        return f"{_size(part)}, {f'due {when(moment, digest.zone)}' if moment else 'at the next collection'}"

    accounts = digest.accounts if len(digest.accounts) > 1 else ()
    found = [
        _section("Stuck", "a month", digest.stuck, _stuck),
        _section("Overdue", "a month", digest.overdue, _overdue),
        _section("Falls due next", "a month", digest.due, due),
        _section("Dearest clusters", "spent", digest.clusters, _cluster),
        _section("Why they leaked", "spent", digest.causes, _cause, len(CAUSES), lambda key: CAUSES[key].title),
        _section("By CI job", "spent", digest.jobs, _job),
        _section("By account", "spent", accounts, lambda part: part.tally.unpriced_share, 10),
    ]
    return [section for section in found if section.lines]


def _section(
    title: str,
    unit: str,
    parts: Sequence[Slice],
    detail: Callable[[Slice], str],
    most: int = 5,
    name: Callable[[str], str] = str,
) -> Section:
    lines = [(_one_line(name(part.label)), _one_line(detail(part)), money(part.tally.price)) for part in parts[:most]]
    return Section(title, unit, lines, len(parts[most:]))


def _one_line(text: str) -> str:
    return " ".join(text.split())[:400]


def _size(part: Slice) -> str:
    return f"{count(part.tally.resources, 'resource')} in {some(sorted({leak.account for leak in part.leaks}))}"


def _stuck(part: Slice) -> str:
    worst = min(part.leaks, key=lambda leak: (-leak.stuck_runs, not leak.stuck_root, leak.identity))
    return f"{_size(part)}, for {count(worst.stuck_runs, 'run')}. {worst.kind} {worst.resource_id}: {worst.stuck_on}"


def _overdue(part: Slice) -> str:
    return f"{_size(part)}, machines included. If nobody uses it, name it in a dead source."


def _cluster(part: Slice) -> str:
    left = sum(leak.ended is None for leak in part.leaks)
    return f"{_size(part)}, {f'{left:,} still there' if left else 'all gone'}. {_main_cause(part)}"


def _cause(part: Slice) -> str:
    return f"{count(part.tally.clusters, 'cluster')}. {CAUSES[part.label].fix}"


def _job(part: Slice) -> str:
    return f"{count(part.tally.clusters, 'cluster')}. {_main_cause(part)}"


def _main_cause(part: Slice) -> str:
    cause = CAUSES[by_cause(part.leaks)[0].label]
    return "" if cause is UNKNOWN else f"{cause.title}."
