"""Numbers and times as people read them."""

from datetime import UTC, datetime, tzinfo


def money(usd: float | None) -> str:
    if usd is None:
        return "unpriced"
    return f"${usd:,.0f}" if abs(usd) >= 99.995 or usd == 0 else f"${usd:,.2f}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def share(part: float, whole: float) -> str:
    """Never rounds some to none or to all."""
    percent = 100 * part / whole if whole else 0
    if 0 < percent < 1:
        return "under 1%"
    return "over 99%" if 99 < percent < 100 else f"{percent:.0f}%"


def day(moment: datetime, zone: tzinfo = UTC) -> str:
    local = moment.astimezone(zone)
    return f"{local.day} {local:%b}"


def when(moment: datetime, zone: tzinfo = UTC) -> str:
    local = moment.astimezone(zone)
    return f"{local.day} {local:%b %Y, %H:%M %Z}"


def sentence(text: str) -> str:
    text = text.strip()
    first = text.partition(" ")[0]
    # Anything but a plain word may be an id or a setting, whose case matters.
    start = text[:1].upper() if first.isalpha() and first.islower() else text[:1]
    return start + text[1:] + ("" if text[-1:] in ".?!" else ".")


def some(names: list[str], most: int = 3) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
