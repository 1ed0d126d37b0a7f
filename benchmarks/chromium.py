"""A real browser, signed in to a running server. The tests use it too."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, BrowserType, Page, sync_playwright

from benchmarks.server import Server

NAME, PASSWORD = "analyst", "a long test password"
STAY_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PLAY_FROM = """async (seconds) => {
    const player = document.getElementById("player");
    const event = (name) => new Promise((resolve, reject) => {
        player.addEventListener(name, resolve, {once: true});
        setTimeout(() => reject(new Error(`no ${name}: ${player.error?.message}`)), 20000);
    });
    if (!player.readyState) await event("loadedmetadata");
    player.currentTime = seconds;
    await event("seeked");
    const landed = player.currentTime;
    await player.play();
    while (player.currentTime <= landed && !player.ended) await event("timeupdate");
    player.pause();
    return {
        landed, duration: player.duration, size: [player.videoWidth, player.videoHeight],
        heard: player.webkitAudioDecodedByteCount > 0,
    };
}"""


def launch(kind: BrowserType, *flags: str) -> Browser:
    program = shutil.which("chromium") or shutil.which("google-chrome")
    return kind.launch(executable_path=program, args=[*STAY_OFFLINE, *flags])


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield launch(playwright.chromium)


def signed_in_page(browser: Browser, server: Server) -> Page:
    """Uses the set-up link the first time, as a new user does."""
    page = browser.new_page(base_url=server.url, viewport={"width": 1400, "height": 860})
    page.goto("/sign-in")
    if not page.get_by_label("Password").count():
        page.goto(server.link)
    page.get_by_label("Name").fill(NAME)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Password").press("Enter")
    page.wait_for_url("/")
    return page
