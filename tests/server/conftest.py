import re

import pytest
from playwright.sync_api import expect

from benchmarks.chromium import chromium, signed_in_page

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, server):
    page, faults = signed_in_page(browser, server), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda note: "Content Security" in note.text and faults.append(note.text))
    page.on("request", lambda r: re.match(f"{server.url}|data:", r.url) or faults.append(r.url))
    yield page
    page.close()
    assert faults == []
