"""Shots, text on the screen, and scans, with the real OCR models."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.recordings import ffmpeg
from tests import papers
from tests.builders import made_by_ffmpeg


def test_a_videos_shots_captions_and_subtitles(server, page, tmp_path):
    cards = [
        papers.picture_of(
            "Flooding closes the bridge", size=(640, 360), background="navy", ink="white"
        ),
        papers.picture_of(
            "El gobierno abre", "una escuela nueva", size=(640, 360), background="orange"
        ),
    ]
    for number, card in enumerate(cards):
        card.transpose(Image.Transpose.ROTATE_270).save(tmp_path / f"{number}.png")
    (tmp_path / "a.srt").write_text("1\n00:00:01,000 --> 00:00:02,500\nThe ferry still runs.\n")
    inputs = ("-framerate", "1/3", "-i", tmp_path / "%d.png", "-i", tmp_path / "a.srt")
    made_by_ffmpeg(tmp_path / "a.mp4", *inputs, "-vf", "fps=10,format=yuv420p", "-c:s", "mov_text")
    ffmpeg(
        "-display_rotation",
        "90",
        "-i",
        tmp_path / "a.mp4",
        "-map",
        "0",
        "-c",
        "copy",
        tmp_path / "b.mp4",
    )
    item = server.finished(server.upload(tmp_path / "b.mp4"))
    assert item["status"] == "ready"
    shots = server.get(f"/items/{item['id']}/shots")["results"]
    assert [(shot["start"], shot["end"]) for shot in shots] == [(0, 3), (3, 6)]
    key_frame = Image.open(
        io.BytesIO(server.api.get(server.url + shots[1]["keyframe_url"]).content)
    )
    assert (key_frame.size, key_frame.getpixel((9, 9))) == (
        (480, 270),
        pytest.approx((255, 165, 0), abs=9),
    )
    for query, start, badge in (
        ("screen:flooding", 0, "on screen"),
        ("school", 3, "on screen"),
        ("subtitle:ferry", 1, "subtitle"),
    ):
        assert [(m["start"], m["badge"]) for m in server.moments(item["id"], query)] == [
            (start, badge)
        ]
    page.goto(f"/items/{item['id']}")
    page.evaluate("player.playbackRate = 0")
    page.get_by_role("button", name="Shot 2").click()
    page.wait_for_function("() => player.currentTime === 3")
    page.goto("/search?q=screen:escuela")
    expect(page.locator(".when img")).to_have_js_property("naturalWidth", 480)
    server.api.delete(f"/items/{item['id']}")


def test_a_scan_is_read_whichever_way_up_it_is(server, tmp_path):
    pages = [
        papers.picture_of("Invoice for twelve tractors"),
        papers.picture_of("Delivered to Mombasa"),
    ]
    pages[0].save(tmp_path / "a.pdf", save_all=True, append_images=[pages[1].rotate(180)])
    item = server.finished(server.upload(tmp_path / "a.pdf"))
    assert (item["status"], item["pages"], item["duration"]) == ("ready", 2, None)
    assert [(s["page"], s["text"]) for s in server.segments(item["id"])] == [
        (1, "Invoice for twelve tractors"),
        (2, "Delivered to Mombasa"),
    ]
    assert server.api.get(f"/items/{item['id']}/scans/2").headers["content-type"] == "image/jpeg"


@pytest.mark.parametrize(
    "text", ["وصل الوفد إلى المدينة صباح اليوم", "Делегация прибыла в город сегодня утром"]
)
def test_other_scripts_are_read_without_being_named(server, browser, tmp_path, text):
    page = browser.new_page(viewport={"width": 900, "height": 200})
    page.set_content(f'<p dir=auto style="font: 36px DejaVu Sans; margin: 50px">{text}')
    page.screenshot(path=tmp_path / "a.png")
    page.close()
    item = server.finished(server.upload(tmp_path / "a.png"))
    assert [segment["text"] for segment in server.segments(item["id"])] == [text]
