import itertools
import re

import httpx2
import pytest
from playwright.sync_api import expect

from benchmarks.chromium import NAME, PASSWORD, chromium, signed_in_page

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


@pytest.fixture(scope="session")
def signed_in_as(server):
    """Gives a client with the session of a new user."""
    numbers = itertools.count()

    def signed_in_as(role):
        user = {"name": f"{role} {next(numbers)}", "password": PASSWORD}
        made = server.api.post("/users", json=user | {"role": role}).raise_for_status().json()
        client = httpx2.Client(base_url=f"{server.url}/api/v1", timeout=120)
        assert client.post(f"{server.url}/sign-in", data=user).status_code == 303
        client.name, client.id = user["name"], made["id"]
        return client

    # The set-up link works only while nobody can sign in, and the browser tests want it.
    httpx2.post(server.link, data={"name": NAME, "password": PASSWORD})
    return signed_in_as
