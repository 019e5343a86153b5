"""Runs the demo, and keeps its output in reports/sample/ and its screenshots in docs/images/. `make sample` runs it."""

import shutil
import tempfile
from pathlib import Path

from auditor.cli.demo import AUDIT, COLLECT, DIGEST, demo
from tests.report.browser import Tab, chromium

ROOT = Path(__file__).parents[2]
SAMPLE, IMAGES = ROOT / "reports/sample", ROOT / "docs/images"
KEPT = (
    (AUDIT, SAMPLE, ("report.html", "leaks.csv", "clusters.csv", "plan.json")),
    (COLLECT, SAMPLE / "collected", ("report.html", "leaks.csv", "clusters.csv", "journal.jsonl")),
    (DIGEST, SAMPLE, ("digest.eml", "digest.html", "digest.png")),
)


def run_demo():
    with tempfile.TemporaryDirectory() as out:
        demo(Path(out))
        shutil.rmtree(SAMPLE, ignore_errors=True)
        for source, target, names in KEPT:
            target.mkdir(parents=True, exist_ok=True)
            for name in names:
                content = Path(out, source, name).read_bytes()
                assert not any(str(path).encode() in content for path in (out, ROOT)), f"{name} holds a local path"
                (target / name).write_bytes(content)


def photograph(browser, image, page, width, height, prepare=None, **options):
    tab = Tab(browser, width, height, device_scale_factor=1.5, **options)
    tab.page.goto((SAMPLE / page).as_uri())
    if prepare:
        prepare(tab.page)
    tab.page.screenshot(path=IMAGES / image)
    tab.close()


def show_down_to_the_charts(page):
    charts = page.locator("#cost").bounding_box()
    page.set_viewport_size({"width": 1280, "height": round(charts["y"] + charts["height"]) + 13})


def open_a_blocked_cluster(page):
    page.click("#people a:has-text('stuck')")
    page.locator(".group[open] svg").wait_for()


if __name__ == "__main__":
    run_demo()
    IMAGES.mkdir(exist_ok=True)
    with chromium() as browser:
        photograph(browser, "report.png", "report.html", 1280, 900, show_down_to_the_charts)
        photograph(browser, "cluster.png", "report.html", 1280, 720, open_a_blocked_cluster, color_scheme="dark")
        photograph(browser, "digest.png", "digest.html", 640, 1100)
