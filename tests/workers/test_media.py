import os
import time
import tracemalloc

import numpy as np
import psutil
import pytest

from archive.errors import BadInputError, TooLargeError, UnsupportedError
from benchmarks.recordings import RATE, ffmpeg
from tests.builders import PICTURE, TONE, made_by_ffmpeg, opened
from workers.media.playback import playable_type, write_copy
from workers.media.probe import probe
from workers.media.scan import scan
from workers.media.sound import silent_outside, sound_blocks
from workers.media.tools import source
from workers.speech.packing import speech_windows

BEEP_AT_8 = ("-f", "lavfi", "-i", "aevalsrc='sin(3000*t)*between(t,8,9)/2':d=12")
QUIET_THEN_NOISY = (
    *("-f", "lavfi", "-i"),
    "aevalsrc='sin(3000*t)*between(t,8,9)/2+gt(t,6)*(random(0)-0.5)/20':d=12",
)


def examined(path):
    info = probe(opened(path), 48)
    found = scan(opened(path), info, 48)
    info.audio_is_continuous, info.intact = found.audio_is_continuous, not found.cut_off
    return info, found


def beep_second(path):
    samples = np.concatenate(list(sound_blocks(opened(path), examined(path)[0])))
    return np.argmax(np.abs(samples) > 3000) / RATE


@pytest.mark.parametrize(
    ("name", "arguments", "second"),
    [
        ("plain.mp3", BEEP_AT_8, 8),
        ("variable.mp3", (*QUIET_THEN_NOISY, "-q:a", "4"), 8),
        ("gap.mkv", (*BEEP_AT_8, "-af", "aselect='not(between(t,2,6))'", "-c:a", "flac"), 8),
        ("gap.mp4", (*BEEP_AT_8, "-af", "aselect='not(between(t,2,6))'"), 8),
        ("late.mp4", (*PICTURE, "-itsoffset", "3", *BEEP_AT_8, "-t", "15"), 11),
        ("late.ts", (*PICTURE, "-itsoffset", "3", *BEEP_AT_8, "-t", "15"), 11),
        ("offset.ts", (*PICTURE, *BEEP_AT_8, "-t", "12", "-output_ts_offset", "500"), 8),
        ("offset.mkv", (*BEEP_AT_8, "-output_ts_offset", "500"), 8),
        ("inverted.mp3", (*BEEP_AT_8, "-af", "pan=stereo|c0=c0|c1=-1*c0"), 8),
    ],
)
def test_the_transcriber_and_the_player_hear_a_sound_at_the_same_second(
    tmp_path, name, arguments, second
):
    path = made_by_ffmpeg(tmp_path / name, *arguments)
    info, found = examined(path)
    assert beep_second(path) == pytest.approx(second, abs=0.15)
    assert not (found.cut_off or found.damaged)
    assert playable_type(info) is None
    write_copy(opened(path), info, tmp_path / "copy.mp4", lambda progress: None)
    # Read with no regard for timestamps, as a browser does.
    played = ffmpeg(
        "-i", tmp_path / "copy.mp4", "-af", "pan=mono|c0=c0", "-ar", "16000", "-f", "s16le", "-"
    )
    heard_at = np.argmax(np.abs(np.frombuffer(played, np.int16)) > 3000) / RATE
    assert heard_at == pytest.approx(second, abs=0.15)


@pytest.mark.parametrize("extension", ["wav", "mp3", "flac", "ogg", "m4a", "mkv", "ts", "avi"])
def test_a_cut_off_file_is_noticed_and_read_as_far_as_it_goes(tmp_path, extension):
    noise = ("-f", "lavfi", "-i", "anoisesrc=d=20:seed=1", "-movflags", "+faststart")
    path = made_by_ffmpeg(tmp_path / f"a.{extension}", *noise)
    assert not any((examined(path)[1].cut_off, examined(path)[1].damaged))
    os.truncate(path, path.stat().st_size * 6 // 10 + 1)
    info, found = examined(path)
    assert found.cut_off or found.damaged
    assert 9 < sum(map(len, sound_blocks(opened(path), info))) / RATE < 13


@pytest.mark.parametrize("container", ["wav", "webm"])
def test_a_file_written_to_a_pipe_is_whole_and_has_a_length(tmp_path, container):
    (tmp_path / "piped").write_bytes(ffmpeg(*TONE, "-t", "3", "-f", container, "-"))
    info, found = examined(tmp_path / "piped")
    assert info.duration_ms == pytest.approx(3000, abs=100)
    assert not (found.cut_off or found.damaged)


def test_cover_art_does_not_make_a_video(tmp_path):
    cover = made_by_ffmpeg(tmp_path / "cover.jpg", *PICTURE, "-frames:v", "1")
    both = ("-t", "1", *TONE, "-i", cover, "-map", "0", "-map", "1", "-c:v", "copy")
    assert examined(made_by_ffmpeg(tmp_path / "a.mp3", *both))[0].kind == "audio"


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{other}\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_cannot_make_ffmpeg_read_another_file(tmp_path, monkeypatch, playlist):
    other = made_by_ffmpeg(tmp_path / "other.ts", *TONE, "-t", "1")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.mp4").write_text(playlist.format(other=other))
    with pytest.raises(UnsupportedError):
        probe(opened(tmp_path / "a.mp4"), 48)


def test_a_recording_past_the_limit_is_refused(tmp_path):
    file = opened(made_by_ffmpeg(tmp_path / "a.wav", *TONE, "-t", "60"))
    with pytest.raises(TooLargeError, match=r"limit of 0\.001 hours"):
        probe(file, 0.001)
    assert scan(file, probe(file, 48), 0.001).duration_ms < 7000, "the rest is not read"


def ffmpeg_children():
    return [p for p in psutil.Process().children() if "-nostdin" in p.cmdline()]


def test_ffmpeg_is_stopped_at_its_time_limit_and_on_cancel(tmp_path):
    path = made_by_ffmpeg(tmp_path / "a.wav", *TONE, "-t", "600")
    in_real_time = source(readrate=1).output("-", f="null")
    with pytest.raises(BadInputError, match="longer than its limit"):
        list(opened(path).ffmpeg(in_real_time, limit_s=0.5))
    cancel_at = time.monotonic() + 0.5

    def check():
        if time.monotonic() > cancel_at:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        list(opened(path, check=check).ffmpeg(in_real_time, limit_s=60))
    assert ffmpeg_children() == []


def test_reading_and_packing_a_longer_recording_takes_no_more_memory(tmp_path):
    def peak(minutes):
        tone = ("-f", "lavfi", "-i", f"sine=r=8000:d={minutes * 60}")
        file = opened(made_by_ffmpeg(tmp_path / "a.wav", *tone))
        blocks = sound_blocks(file, probe(file, 48))
        tracemalloc.start()
        windows = speech_windows(blocks, lambda pcm: np.ones(len(pcm) // 1024, np.float32))
        assert sum(1 for _ in windows) >= 2 * minutes
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(40) < 1.2 * peak(10)


def test_only_an_items_own_sound_is_heard_across_blocks():
    def heard(*span):
        blocks = (np.ones(160, np.int16) for _ in range(4))
        return np.concatenate([*silent_outside(blocks, *span)])[::80].tolist()

    assert heard(15, 25) == [0, 0, 0, 1, 1, 0, 0, 0]
    assert heard(None, None) == [1] * 8
