"""Sources at their real speed, through real models."""

import base64
import re
import time
from contextlib import ExitStack, contextmanager
from datetime import datetime

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.broadcast import Station, real_time_station
from benchmarks.chromium import launch, signed_in_page
from benchmarks.recordings import RATE, silence
from benchmarks.server import Server, eventually, survivors
from tests.builders import PICTURE, clip, made_by_ffmpeg, recording

SECRET = "hunter2-secret"


@contextmanager
def on_air(server, url, **described):
    sent = server.api.post(
        "/streams", json={"url": url, "name": "Radio", "language": "en"} | described
    )
    path = f"/streams/{sent.raise_for_status().json()['id']}"
    try:
        yield path
    finally:
        server.api.delete(path)


def captions(server, path, kind):
    return [each for each in server.get(f"{path}/captions")["captions"] if each["kind"] == kind]


def heard(server, path, word):
    return eventually(
        lambda: [c for c in captions(server, path, "speech") if word in c["text"]], 60
    )


def decoder_of(server):
    [decoder] = [p for p in server.descendants() if p.cmdline()[1:4] == ["-P", "-m", "decoder"]]
    return decoder


def test_a_radio_is_searchable_alerts_survives_a_drop_and_ends_as_one_file(server, page, tmp_path):
    recording(tmp_path / "a.wav", 1, "es-coffee")
    [start] = recording(tmp_path / "b.wav", 1, "es-school", 60)
    saved = server.api.post("/searches", params={"q": "source:Onda (coffee OR school)"}).json()
    with Station(tmp_path) as station:
        station.programmes["radio"], station.redirects["listen"] = (
            [tmp_path / "a.wav", tmp_path / "b.wav"],
            "/list.m3u",
        )
        (tmp_path / "list.m3u").write_text("#EXTM3U\n#EXTINF:-1,Onda\nradio\n")
        url = f"{station.url}/listen?key={SECRET}".replace("//", f"//ana:{SECRET}@")
        with on_air(server, url, name="Onda", language="es") as path:
            page.goto(path.replace("streams", "live"))
            expect(page.locator(".caption .english").first).to_contain_text("coffee")
            expect(page.locator(".caption.gap")).to_be_visible()

            def own_alerts():
                found = [
                    a for a in server.get("/alerts")["results"] if a["search"]["id"] == saved["id"]
                ]
                return found if len(found) == 2 else None

            alert, _ = eventually(own_alerts, 60)
            item = server.get(item_path := f"/items/{alert['item_id']}")
            [[_, resumed]] = item["gaps"]
            assert (item["status"], alert["start"]) == (
                "recording",
                pytest.approx(resumed + start, abs=0.6),
            )
            on_air_at = datetime.fromisoformat(item["started_at"]).timestamp()
            assert on_air_at == pytest.approx(station.began_at["radio"], abs=3)
            assert server.api.get(f"{item_path}/original").status_code == 409
            shown = page.content() + server.api.get(path).text + server.api.get("/audit").text
            page.goto(alert["url"])
            player = page.locator("#player")
            eventually(lambda: player.evaluate("p => p.readyState >= p.HAVE_CURRENT_DATA"), 20)
            landed = player.evaluate("p => p.currentTime")
            assert alert["start"] - 0.1 <= landed < alert["start"] + 3
            player.evaluate("p => p.play()")
            eventually(lambda: player.evaluate("p => p.currentTime") > landed + 0.3, 20)
    eventually(lambda: server.get(item_path)["status"] == "ready")
    assert [len(server.moments(item["id"], word)) for word in ("café", "escuela")] == [1, 1]
    assert all(segment["speaker"] for segment in server.segments(item["id"]))
    assert own_alerts()
    server.api.delete(f"/searches/{saved['id']}")
    assert SECRET not in shown + server.log.read_text()
    assert (
        "radio",
        f"Basic {base64.b64encode(f'ana:{SECRET}'.encode()).decode()}",
    ) in station.asked
    # The file itself, read afresh, has the words where the live pass had them.
    server.api.post(f"{item_path}/rerun", json={"language": "es"}).raise_for_status()
    server.through(item["id"], "transcribe")
    assert server.segments(item["id"])[-1]["start"] == pytest.approx(alert["start"], abs=0.4)


@pytest.mark.only_on("full")
def test_hls_rtsp_and_srt_are_recorded_with_their_picture(server, page, tmp_path):
    recording(tmp_path / "a.wav", *["en-elephant", 0.6] * 25)
    file = made_by_ffmpeg(tmp_path / "a.mkv", *PICTURE, "-i", tmp_path / "a.wav", "-shortest")
    with (
        Station(tmp_path) as station,
        station.hls(file) as hls,
        real_time_station(tmp_path, file, SECRET) as urls,
        on_air(server, hls) as one,
        ExitStack() as others,
    ):
        page.goto(one.replace("streams", "live"))
        expect(page.locator(".caption.partial")).to_be_visible()
        eventually(lambda: page.evaluate("document.querySelector('video')?.videoWidth") == 320, 20)
        # Playing takes the processor that three streams need.
        page.goto("about:blank")
        two, three = (others.enter_context(on_air(server, urls[kind])) for kind in ("rtsp", "srt"))
        ids = [heard(server, path, "elephant")[0]["item_id"] for path in (one, two, three)]
        assert not any(
            SECRET in " ".join(p.cmdline())
            for p in server.descendants()
            if p.is_running() and "ffmpeg" in p.name()
        )
    for item_id in ids:
        eventually(lambda i=item_id: server.get(f"/items/{i}")["playback_url"])
        server.api.post(f"/items/{item_id}/cancel")
        assert server.get(f"/items/{item_id}")["media"]["video"]["width"] == 320


@pytest.mark.only_on("embedded")
def test_an_analyst_records_from_the_microphone(server, browser, signed_in_as, tmp_path):
    recording(tmp_path / "a.wav", "en-elephant", 0.5)
    fake = ("--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream")
    with launch(
        browser.browser_type, *fake, f"--use-file-for-fake-audio-capture={tmp_path / 'a.wav'}"
    ) as own:
        page = signed_in_page(own, server)
        page.goto("/live")
        page.get_by_role("button", name="Record from the microphone").click()
        page.locator("#microphone").get_by_role("textbox").fill("Interview <b>")
        page.locator("#microphone").get_by_role("button", name="Start recording").click()
        expect(page.locator(".caption.partial")).to_contain_text("elephant")
        path = page.url.partition("/live")[2]
        analyst = signed_in_as("analyst")
        assert analyst.put(f"/microphones{path}/sound/1", content=b"00").status_code == 404
        assert analyst.patch(f"/streams{path}", json={"enabled": False}).status_code == 403
        assert analyst.post("/streams", json={"url": server.url, "name": "x"}).status_code == 403
        item_id = server.get(f"/streams{path}")["item_id"]
        page.get_by_role("button", name="Stop recording").click()
        expect(page.locator("#state")).to_have_text("Stopped")
    eventually(lambda: server.get(f"/items/{item_id}")["status"] == "ready")
    assert server.moments(item_id, "elephant")
    assert list(server.data_dir.glob("media/microphones/*")) == []


def test_a_busy_decoder_leaves_the_second_hearing_until_the_item_closes(server):
    described = {"name": "Busy", "language": "en", "sample_rate": RATE}
    stream_id = server.api.post("/microphones", json=described).json()["id"]

    def say(number, *names):
        sound = np.concatenate([*(clip(f"en-{name}") for name in names), silence(1)])
        server.api.put(f"/microphones/{stream_id}/sound/{number}", content=sound.tobytes())

    def ids_until(word):
        def reached():
            segments = server.segments(item_id)
            return segments and word in segments[-1]["text"] and [s["id"] for s in segments]

        return eventually(reached)

    say(1, "harbour", "library")
    item_id = eventually(lambda: server.get(f"/streams/{stream_id}")["item_id"])
    first = ids_until("music")
    (decoder := decoder_of(server)).suspend()
    try:
        say(2, "price", "elephant")
        time.sleep(14)
    finally:
        decoder.resume()
    ids_until("bridge")
    say(3, "harbour", "library")
    on_air = ids_until("music")
    assert on_air[: len(first)] == first
    server.api.patch(f"/streams/{stream_id}", json={"enabled": False})
    eventually(lambda: server.get(f"/items/{item_id}")["status"] == "ready")
    assert set(on_air).isdisjoint(ids_until("music"))
    assert [len(server.moments(item_id, word)) for word in ("ships", "bridge")] == [2, 1]


def test_no_word_is_lost_or_doubled_where_items_join_and_a_restart_resumes(tmp_path):
    """The decoder is frozen for a while too."""
    names = {
        "en-harbour": "ships",
        "en-library": "music",
        "en-price": "mountains",
        "en-elephant": "bridge",
    }
    recording(tmp_path / "a.wav", *(part for name in [*names] * 2 for part in (name, 0.3)))
    recording(tmp_path / "b.wav", 1, "en-again", 60)
    settings = {
        "allow_private_urls": "true",
        "stream_item_minutes": "0.25",
        "speech_model": "openai/whisper-base",
    }
    server = Server(tmp_path, **settings).start()

    def said_in(items):
        return " ".join(s["text"] for item in items for s in server.segments(item["id"]))

    with Station(tmp_path) as station:
        try:
            (decoder := decoder_of(server)).suspend()
            station.programmes["radio"] = [tmp_path / "a.wav"]
            described = {"url": f"{station.url}/radio", "name": "Radio", "language": "en"}
            path = f"/streams/{server.api.post('/streams', json=described).json()['id']}"
            eventually(lambda: server.get(path)["lag"] > 20)
            decoder.resume()
            eventually(lambda: "status 404" in (server.get(path)["error"] or ""))
            children = server.descendants()
            server.process.kill()
            assert survivors(children, within_s=10) == []
            station.programmes["radio"] = [tmp_path / "b.wav"]
            server.start()
            heard(server, path, "hold the line")
            eventually(lambda: server.get(path)["lag"] < 10)
            items = server.get("/items")["results"][::-1]
            on_air = said_in(items)
            # Their files overlap where they join.
            for closed in (item["id"] for item in items if item["status"] != "recording"):
                eventually(lambda i=closed: server.get(f"/items/{i}")["playback_url"])
                server.api.post(
                    f"/items/{closed}/rerun", json={"language": "en"}
                ).raise_for_status()
                server.through(closed, "transcribe")
            from_files = said_in(items)
        finally:
            server.stop()
    assert len(items) >= 3
    for said in (on_air, from_files):
        assert [w for w in re.findall(r"\w+", said) if w in names.values()] == [*names.values()] * 2
        assert len(said.split()) == pytest.approx(2 * 43 + 4, abs=3)
