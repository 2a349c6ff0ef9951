"""The machine's own Chromium, for the tests and benchmarks that open the admin page."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE) as browser,
    ):
        yield browser
