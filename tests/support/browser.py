"""A real headless Chromium, and a pack's page served to it."""

import asyncio
import threading
from contextlib import contextmanager

import pytest

import voirdire
from scripts.install_chromium import find_chromium

MARKUP = (
    '</script></title><!--<script>window.ran = 1</script><img src=x onerror="window.ran = 1">'
    "<b>bold</b> &amp; \"quoted\" 'too' ${template} `code`"
)


# Playwright keeps an event loop running on its thread, so it must be gone before other modules run.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := find_chromium()):
        pytest.skip("no Chromium on PATH; see scripts/install_chromium.py")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A tab in which a script's error fails the test. `page.complaints` holds the console's."""
    tab = browser.new_page()
    tab.set_default_timeout(15_000)
    errors, tab.complaints, tab.asked = [], [], []
    tab.on("pageerror", lambda error: errors.append(error))
    tab.on("console", lambda message: tab.complaints.append(message.text))
    tab.on("request", lambda request: tab.asked.append(request.url))
    yield tab
    tab.close()
    assert errors == []


@contextmanager
def viewing(pack):
    """The address of `open_view`, which runs on a thread of its own."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    def wait(work):
        return asyncio.run_coroutine_threadsafe(work, loop).result()

    try:
        view = voirdire.open_view(pack)
        address = wait(view.__aenter__())
        try:
            yield address
        finally:
            wait(view.__aexit__(None, None, None))
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
