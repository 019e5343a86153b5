"""The digest's chart, as a PNG: mail clients show no SVG."""

import io

from PIL import Image, ImageDraw, ImageFont

from auditor.report.digest import Digest
from auditor.report.wording import day, money

# Twice the size at which it is shown, for dense screens.
WIDTH, HEIGHT, TOP, BOTTOM = 1104, 340, 40, 44
_CURRENT, _BEFORE, _TEXT, _RULE = "#4678e0", "#c3cad6", "#5a6473", "#e0e3e8"


def spend_chart(digest: Digest) -> bytes:
    image = Image.new("RGB", (WIDTH, HEIGHT), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(21)
    floor, slot = HEIGHT - BOTTOM, WIDTH / len(digest.bars)
    highest = max(bar.usd for bar in digest.bars) or 1
    labelled = 1 if len(digest.bars) <= 14 else 2
    for place, bar in enumerate(digest.bars):
        middle, top = (place + 0.5) * slot, floor - (floor - TOP) * bar.usd / highest
        if bar.usd:
            half = min(slot * 0.38, 90)
            draw.rectangle((middle - half, top, middle + half, floor), _CURRENT if bar.current else _BEFORE)
        if place % labelled == labelled - 1:
            middle = min(middle, WIDTH - 36)
            draw.text((middle, top - 8), _short(bar.usd), _TEXT, font, "ms")
            draw.text((middle, floor + 30), day(bar.start, digest.zone), _TEXT, font, "ms")
    draw.line((0, floor, WIDTH, floor), _RULE, 2)
    buffer = io.BytesIO()
    image.save(buffer, "PNG", optimize=True)
    return buffer.getvalue()


def _short(usd: float) -> str:
    return f"${usd / 1000:,.0f}k" if usd >= 10_000 else f"${usd:,.0f}" if usd >= 10 else money(usd)
