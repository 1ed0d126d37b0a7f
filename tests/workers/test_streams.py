"""Schedules, addresses, cutting live speech, and retention. Every server here is the test's own."""

import re
import socket
import socketserver
import threading
import time
from datetime import datetime
from urllib.parse import urlsplit

import httpx2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from archive.backup.repository import Repository
from archive.backup.snapshot import take_snapshot
from archive.editing.corrections import add_note
from archive.errors import BadInputError
from archive.settings import Settings
from archive.spans import Span
from archive.streams import addresses, sources
from archive.streams.addresses import shown_url
from archive.streams.items import delete_expired
from archive.streams.schedule import is_due, spans_of
from archive.streams.tape import Tape
from archive.tables import Clip, Collection, Item
from benchmarks.broadcast import Station
from tests.builders import add_item
from tests.workers.test_packing import RUNS, loudness, sound_of
from workers.live.gateway import Gateway
from workers.live.rtsp import Relay
from workers.live.web import Fetcher
from workers.speech.packing import live_windows


@pytest.mark.parametrize(
    "spelled",
    [
        "mon – FRI 6:00 to 9:00,18.00-19.30\nSaturday 22-2",
        "Weekdays: 6am-9am 6pm-7:30pm, Sat 2200-0200;",
    ],
)
def test_a_schedule_is_read_as_people_type_it(spelled):
    assert spans_of(spelled) == spans_of("Mon-Fri 06:00-09:00, 18:00-19:30; Sat 22:00-02:00")


@pytest.mark.parametrize("spelled", ["T 6-9", "Mon 6", "Mon 25:00-26:00", "6-9pm", "Mon 6:75-9"])
def test_an_unclear_schedule_is_refused(spelled):
    with pytest.raises(BadInputError):
        spans_of(spelled)


def test_a_schedule_goes_by_its_time_zone_and_past_midnight():
    times = ("2027-01-03T17:29Z", "2027-01-03T17:30Z", "2027-01-03T21:29Z", "2027-01-03T21:30Z")
    due = [
        is_due("Sun 22:00-02:00", "Asia/Kabul", datetime.fromisoformat(t).timestamp())
        for t in times
    ]
    assert due == [False, True, True, False]


@pytest.mark.parametrize(
    "url",
    [
        *("file:///etc/hostname", "concat:a|b", "ftp://localhost/a", "http:///a", "/dev/zero"),
        *("http://127.0.0.1/a", "rtsp://u:secret@localhost/a", "srt://[::ffff:127.0.0.1]:9"),
        *("http://2130706433/", "http://u:secret@[::1", "srt://localhost:9?mode=listener"),
    ],
)
def test_other_protocols_and_private_addresses_are_refused_without_their_password(url):
    with pytest.raises(BadInputError) as refusal:
        sources.checked(sources.StreamChange(url=url), Settings())
    assert "secret" not in str(refusal.value)


@pytest.fixture
def stations(tmp_path, monkeypatch):
    """One that counts as public, and one that doesn't."""
    monkeypatch.setattr(addresses, "is_public", lambda address: address == "127.0.0.1")
    with Station(tmp_path) as public, Station(tmp_path, "127.0.0.2") as private:
        yield public, private
    assert private.asked == []


def test_neither_a_redirect_nor_a_list_leads_to_a_private_address_or_a_file(stations, tmp_path):
    public, private = stations
    public.redirects |= {"a": f"{private.url}/x", "b": f"file://{tmp_path}/c", "loop": "/loop"}
    (tmp_path / "c").write_text(f"[playlist]\nNumberOfEntries=1\nFile1={private.url}/x\n")
    for name, why in {
        "a": "private",
        "b": "starts with",
        "c": "private",
        "loop": "no sound",
    }.items():
        with (
            pytest.raises(BadInputError, match=why),
            Fetcher(False).open(f"{public.url}/{name}", {}),
        ):
            pass


def test_every_address_in_an_hls_playlist_goes_through_the_gateway(stations, tmp_path):
    public, private = stations
    (tmp_path / "good.ts").write_text("sound")
    (tmp_path / "a.m3u8").write_text(
        f'#EXTM3U\r#EXT-X-KEY:METHOD=AES-128,URI="file://{tmp_path}/good.ts"\n'
        f"#EXT-X-MAP:URI={private.url}/x\n#EXTINF:1,\0tcp://127.0.0.2:{private.server_port}\ngood.ts"
    )
    with Gateway(Fetcher(False), f"{public.url}/a.m3u8") as gateway:
        threading.Thread(target=gateway.serve_forever, args=[0.05]).start()
        named = re.findall(r'\w+://[^"\s]+', httpx2.get(gateway.url).text)
        statuses = [
            httpx2.get(url).status_code
            for url in named
            if urlsplit(url).port == gateway.server_port
        ]
        gateway.shutdown()
    assert (len(named), statuses) == (4, [502, 502, 502, 200])


def test_an_rtsp_redirect_never_reaches_ffmpeg():
    class Redirecting(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.sendall(b"RTSP/1.0 302 Moved\r\nLoca")
            time.sleep(0.05)
            self.request.sendall(b"tion: rtsp://127.0.0.2/\r\n\r\n")

    with (
        socketserver.TCPServer(("127.0.0.1", 0), Redirecting) as source,
        Relay(source.server_address) as relay,
    ):
        for each in (source, relay):
            threading.Thread(target=each.handle_request).start()
        with socket.create_connection(relay.server_address) as client:
            assert b"127.0.0.2" not in client.makefile("rb").read()
    assert "redirects" in relay.refusal


@given(RUNS, st.integers(20, 1200), st.booleans())
def test_live_speech_is_cut_with_nothing_lost_or_doubled_and_never_left_long(
    runs, step_frames, is_short
):
    sound, from_ms, pieces = sound_of(runs), 0, []
    for end in [*range(0, len(sound), step_frames * 512), len(sound)]:
        windows, from_ms = live_windows(
            sound[from_ms * 16 : end], loudness, from_ms, end == len(sound), is_short
        )
        lengths_ms = [sum(p.end_ms - p.start_ms for p in window) for window in windows]
        assert max(lengths_ms, default=0) <= (9500 if is_short else 30_000)
        pieces += [piece for window in windows for piece in window]
        assert end // 16 - from_ms <= 30_000
    assert all(p.pcm == sound[p.start_ms * 16 : p.end_ms * 16].tobytes() for p in pieces)
    packed = np.frombuffer(b"".join(piece.pcm for piece in pieces), np.int16)
    assert np.array_equal(packed[packed > 0], sound[sound > 0])


def test_retention_spares_what_is_recent_collected_noted_or_still_recording(archive, ana, tmp_path):
    ids = {name: add_item(archive, ana) for name in ("old", "recent", "collected", "noted", "live")}
    with archive.database.write() as db:
        stream = sources.add_stream(db, ana, name="Radio", retention_days=1)
        for name, item_id in ids.items():
            item = db.get(Item, item_id)
            item.stream_id, item.started_at = (
                stream.id,
                time.time() - (86_000 if name == "recent" else 90_000),
            )
            item.live_state = "recording" if name == "live" else None
        add_note(db, ana, db.get(Item, ids["noted"]), Span(0, 0, None), "keep")
        db.add(kept := Collection(owner_id=ana.id, name="", description="", created_at=0))
        db.flush()
        db.add(
            Clip(
                collection_id=kept.id,
                item_id=ids["collected"],
                quote=[],
                comment="",
                author="",
                added_at=0,
            )
        )
    delete_expired(archive)
    with archive.database.read() as db:
        assert set(ids.values()) - set(db.scalars(select(Item.id))) == {ids["old"]}
    assert not archive.media.folder(ids["old"]).exists()

    Tape(archive.media.folder(ids["live"])).write_sound(64, b"on air")
    take_snapshot(archive, repository := Repository(tmp_path / "backup"))
    assert list(repository.manifest().items[ids["live"]]) == ["live-sound"]


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://ana:secret@example.org:81/a",
        "rtsp://example.org:81/live/ana/secret/7.ts",
        "rtsp://example.org:81?key=secret",
    ],
)
def test_no_part_of_an_address_that_may_hold_a_key_is_shown(url):
    assert shown_url(url) == "rtsp://example.org:81/…"
