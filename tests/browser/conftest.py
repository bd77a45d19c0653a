"""A Chromium and a gateway for the tests of the approver's page."""

import shutil
from collections.abc import Iterator

import pytest
from playwright.sync_api import Browser, ConsoleMessage, Page, expect, sync_playwright

from examples.local_gateway import local_gateway
from tests.browser.actors import Gateway, key_tables

# Chromium makes no connections of its own with these.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

# Only a failing test waits this long.
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    """A fresh tab. Any script error or breach of the Content-Security-Policy fails the test."""
    faults: list[str] = []

    def note(message: ConsoleMessage) -> None:
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    with browser.new_context() as context:
        tab = context.new_page()
        tab.on("console", note)
        tab.on("pageerror", lambda error: faults.append(str(error)))
        yield tab
    assert not faults


@pytest.fixture
def gateway(request: pytest.FixtureRequest) -> Iterator[Gateway]:
    """As the fixture that it overrides, but with named people and a second tenant."""
    marker = request.node.get_closest_marker("config")
    with local_gateway((marker.args[0] if marker else "") + key_tables()) as started:
        yield Gateway(started.url)
