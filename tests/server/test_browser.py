import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.chromium import NAME, PASSWORD, PLAY_FROM
from benchmarks.recordings import ffmpeg
from tests.builders import PICTURE, TONE, made_by_ffmpeg, quiet_file, recording

MARKUP = "<img src=x onerror=alert(1)> \"'&"
DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def position(page):
    return page.evaluate("player.currentTime")


def test_from_upload_to_playback_at_the_hit(page, tmp_path):
    starts = recording(tmp_path / "a.wav", 1, "es-school", 6, "es-water", 3, "es-coffee", 3)
    video = made_by_ffmpeg(
        tmp_path / "Noticias.avi", *PICTURE, "-i", tmp_path / "a.wav", "-shortest"
    )
    page.get_by_role("link", name="Upload", exact=True).click()
    page.set_input_files("#files", video)
    expect(page.locator(".facts")).to_contain_text("MP3 · mono · 16 kHz")
    expect(page.get_by_label("Title")).to_have_value("Noticias")
    page.get_by_label("Source").fill("Canal Uno")
    page.get_by_role("button", name="Add to the library").click()

    # The page fills in by itself as the stages end.
    expect(page.locator("#progress .status")).to_have_text("Ready")
    expect(page.locator("#heading .byline")).to_contain_text("Spanish")
    expect(page.locator("#transcript .columns .label")).to_have_text("Machine translation")
    expect(page.locator("video")).to_be_visible()

    page.get_by_role("searchbox").fill("summer source:canal")
    page.get_by_role("searchbox").press("Enter")
    expect(page.locator("a.moment mark")).to_have_text("summer")
    page.locator("a.moment").click()
    page.wait_for_function("() => document.getElementById('player')?.played.length")
    assert page.evaluate("player.played.start(0)") == pytest.approx(starts[1], abs=0.5)
    expect(page.locator(".line.current .english mark")).to_have_text("summer")
    expect(page.locator(".line.current .original")).to_contain_text("café")

    page.evaluate("player.playbackRate = 0")
    page.locator(".original span", has_text="escuela").click()
    assert starts[0] + 0.7 < position(page) < starts[0] + 2.5


def test_many_files_a_refusal_a_draft_that_waits_and_text_that_stays_text(page, server, tmp_path):
    page.goto("/upload")
    for name in (f"{MARKUP}.wav", "second.wav"):
        page.evaluate(DROP, [name, list(quiet_file(tmp_path, seconds=0.1).read_bytes())])
    page.evaluate(DROP, ["nothing.mp3", []])
    expect(page.get_by_role("alert")).to_have_text("The file is empty.")
    expect(page.get_by_role("button", name="Add to the library")).to_have_count(2)
    page.reload()
    for field in ("Title", "Source", "Keywords"):
        page.locator(".draft", has_text=MARKUP).get_by_label(field).fill(MARKUP)
    page.get_by_role("button", name="Add all").click()
    page.wait_for_url("/")
    expect(page.locator("[data-busy]")).to_have_count(0)

    page.goto("/search?q=onerror")
    page.get_by_role("link", name=MARKUP, exact=True).click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    assert page.locator("img[src=x]").count() == 0
    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("button", name="Move to the trash").click()
    page.wait_for_url("/trash")
    assert server.get("/search", q="onerror")["total"] == 0


def rotated(target):
    plain = made_by_ffmpeg(target.with_name("plain.mp4"), *PICTURE, *TONE, "-t", "3")
    ffmpeg("-display_rotation", "90", "-i", plain, "-c", "copy", target)


@pytest.mark.parametrize(
    ("name", "options", "size"),
    [
        ("hevc.mp4", ("-c:v", "libx265", "-x265-params", "log-level=error"), [320, 180]),
        ("444.mkv", ("-pix_fmt", "yuv444p", "-s", "321x181"), [320, 180]),
        ("live.webm", ("-live", "1", "-deadline", "realtime"), [320, 180]),
        ("rotated.mov", None, [180, 320]),
        ("sound.wma", ("-vn",), [None, None]),
    ],
)
@pytest.mark.only_on("embedded")
def test_awkward_files_play_and_seek(page, server, tmp_path, name, options, size):
    file = tmp_path / name
    made_by_ffmpeg(file, *PICTURE, *TONE, "-t", "3", *options) if options else rotated(file)
    page.goto(path := f"/items/{server.finished(server.upload(file))['id']}")
    if size[0]:
        frame = Image.open(io.BytesIO(server.api.get(f"{path}/keyframes/1500").content))
        assert frame.size == pytest.approx(size, abs=1)
    played = page.evaluate(PLAY_FROM, 1.5)
    assert played == {
        "landed": 1.5,
        "duration": pytest.approx(3, abs=0.3),
        "size": size,
        "heard": True,
    }


def test_signing_out_and_in(page, server):
    assert page.goto(server.link).status == 403, "the set-up link works once"
    page.goto("/")
    cookies = page.context.cookies()
    elsewhere = page.request.post("/sign-out", headers={"Origin": "http://127.0.0.1:1"})
    assert elsewhere.status == 403
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("/sign-in")
    page.context.add_cookies(cookies)
    page.goto("/search?q=river")
    for password in ("not the password", PASSWORD):
        page.get_by_label("Name").fill(NAME.upper())
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("searchbox")).to_have_value("river")
    form = {"name": NAME, "password": PASSWORD}
    sent_on = page.request.post("/sign-in?next=//127.0.0.1:1", form=form, max_redirects=0)
    assert sent_on.headers["location"] == "/"
