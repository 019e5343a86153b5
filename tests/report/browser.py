"""Headless Chromium that reaches nothing but local files."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_OFFLINE = ["--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert path, "Chromium is not on PATH; install it, or run `make test-browser` as root"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_OFFLINE)
        try:
            yield browser
        finally:
            browser.close()


class Tab:
    """Records what the page logs and asks for. `close` fails on an error, a dialog or an outside request."""

    def __init__(self, browser, width=1280, height=900, **options):
        self.context = browser.new_context(viewport={"width": width, "height": height}, offline=True, **options)
        self.context.set_default_timeout(120_000)  # a busy machine is no failure
        self.page, self.faults = self.context.new_page(), []
        self.page.on("console", lambda message: self.faults.append(message.text))
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))
        self.page.on("request", lambda request: request.url.startswith("file:") or self.faults.append(request.url))

    def close(self):
        self.context.close()
        assert not self.faults, self.faults
