"""Headless Chromium, which may reach nothing but the servers that a test started."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 60_000


@contextmanager
def browsing(addresses, login=None):
    """`page.outside` lists the other addresses that it tried."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        context = browser.new_context(
            viewport={"width": 1400, "height": 1300}, http_credentials=login
        )
        page = context.new_page()
        page.outside = []
        context.route(
            lambda url: not url.startswith(tuple(addresses)),
            lambda route: page.outside.append(route.request.url) or route.abort(),
        )
        page.set_default_timeout(PATIENCE_MS)
        try:
            yield page
        finally:
            keep_picture(page, "last")


def keep_picture(page, name):
    if folder := os.environ.get("PHYTOFLOW_TEST_PICTURES"):
        page.screenshot(path=Path(folder, f"{name}.png"))
