import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.signing_in import sign_in
from tests.support.server import Server

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS)


def without_address_bar(chromium, program):
    """The flag that spares each context a second of work on the address bar's pop-ups.

    Chromium reads only the last such flag, so this one includes the list that Playwright passes.
    """
    with chromium.launch(executable_path=program, args=[*QUIET, "--enable-automation"]) as asked:
        flags = asked.new_browser_cdp_session().send("Browser.getBrowserCommandLine")["arguments"]
    *_, disabled = (flag for flag in flags if flag.startswith("--disable-features="))
    return f"{disabled},WebUIOmniboxPopup,WebUIOmniboxAimPopup"


@pytest.fixture(scope="module")
def browser():
    names = [os.environ.get("SALIENCY_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, filter(None, names))), None)
    assert program, "install Chromium, or name it in SALIENCY_CHROMIUM"
    with sync_playwright() as playwright:
        flags = [*QUIET, without_address_bar(playwright.chromium, program)]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("site") / "data") as started:
        yield started
    assert "Traceback" not in started.log.read_text()


@pytest.fixture
def new_page(browser, server):
    """Each page is another person's browser. A script error or blocked resource fails the test."""
    contexts, faults = [], []

    def open_page(**options):
        options.setdefault("viewport", {"width": 1280, "height": 800})
        contexts.append(browser.new_context(base_url=server.url, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def researcher(new_page, server):
    page = new_page()
    sign_in(page, server.new_link())
    return page
