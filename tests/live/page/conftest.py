"""The web page in a real Chromium. It uses the one on the PATH, or as root on Debian installs it."""

import pytest

from tests.live.page.browsing import PATIENCE_MS
from tests.live.programs import chromium
from tests.research import harbour

library, server = harbour.library, harbour.server

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium(), timeout=PATIENCE_MS, args=[*QUIET.split(), "--disable-sync"]
        )


@pytest.fixture
def visit(browser):
    """Opens the page. Afterwards, no script may have failed, broken the security policy or called another site."""
    problems = []

    def open_page(http, view="", **options):
        root = str(http.base_url)
        page = browser.new_context(**options).new_page()
        page.context.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", problems.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        page.on("request", lambda sent: sent.url.removeprefix("blob:").startswith(root) or problems.append(sent.url))
        page.goto(f"{root}#/{view}")
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not problems
