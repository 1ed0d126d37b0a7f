"""Real recognition, from upload to search."""

import os
from itertools import pairwise

import pytest

from benchmarks.recordings import silence, write
from benchmarks.server import eventually
from tests.builders import PICTURE, clip, made_by_ffmpeg, recording
from workers.stage import SLOTS

TUNE = "sin(2*PI*220*pow(1.122,floor(mod(3*t,7)))*t)"
MUSIC = f"aevalsrc='({TUNE}+sin(2*PI*330*t))*exp(-3*mod(t,1/3))/4':d=15"


def spoken_at(server, item_id, word):
    return [moment["start"] for moment in server.moments(item_id, f"transcript:{word}")]


@pytest.mark.only_on("embedded")
def test_words_keep_their_time_after_silence_a_gap_and_a_late_start(server, tmp_path):
    starts = recording(tmp_path / "a.wav", "en-harbour", 25, "en-library", 8, "en-elephant")
    gap = f"aselect='not(between(t,{5 + starts[2] - 6},{5 + starts[2] - 1}))'"
    late = ("-itsoffset", "5", "-i", tmp_path / "a.wav", "-af", gap, "-t", "55")
    item = server.finished(server.upload(made_by_ffmpeg(tmp_path / "a.mkv", *PICTURE, *late)))
    assert (item["status"], item["language"]) == ("ready", "en")
    for word, start in zip(["ships", "yesterday", "finally"], starts, strict=True):
        spoken = 5 + start + 0.4 * (word == "ships")
        assert spoken_at(server, item["id"], word) == [pytest.approx(spoken, abs=0.5)]
    segments = server.segments(item["id"])
    assert [(s["text"][-1], s["english"], s["end"] - s["start"] < 7) for s in segments] == [
        (".", None, True)
    ] * 3
    words = [word for segment in segments for word in segment["words"]]
    assert all(a["start"] < a["end"] <= b["start"] for a, b in pairwise(words))
    assert all(0 < word["confidence"] <= 1 for word in words)


def test_a_short_first_word_is_not_left_before_the_silence(server, tmp_path):
    broken_off = clip("en-library")[:25_000]
    *_, start = write(
        tmp_path / "a.wav", [clip("en-again"), silence(9), broken_off, silence(9), clip("en-price")]
    )
    item = server.finished(server.upload(tmp_path / "a.wav", language="en"))
    assert spoken_at(server, item["id"], '"in 2016"') == [pytest.approx(start, abs=0.5)]


def test_each_language_is_kept_and_english_opens_its_sentence(server, tmp_path):
    clips = ["en-price", "en-harbour", "es-coffee", "es-school", "en-library"]
    starts = recording(tmp_path / "a.wav", *(part for name in clips for part in (name, 0.7)))
    item = server.finished(server.upload(tmp_path / "a.wav"))
    segments = server.segments(item["id"])
    assert [segment["language"] for segment in segments] == [name[:2] for name in clips]
    assert "café es muy alto" in segments[2]["text"]
    assert [segment["english_kind"] for segment in segments] == [None, None, *["machine"] * 2, None]
    for word, start in (("coffee", starts[2]), ("school", starts[3])):
        [moment] = server.moments(item["id"], word)
        assert (moment["field"], moment["start"]) == ("english", pytest.approx(start, abs=0.5))
    assert spoken_at(server, item["id"], "2016") == [pytest.approx(0.2, abs=0.5)]
    assert server.stage(item["id"], "transcribe")["model"] == "openai/whisper-small"
    kept = {path.name for path in server.data_dir.glob(f"media/*/{item['id']}/*")}
    assert kept == {"original"}


@pytest.mark.parametrize("sound", ["anullsrc=d=15", "anoisesrc=d=15:c=pink:a=0.05:seed=1", MUSIC])
def test_silence_noise_and_music_give_no_text(server, tmp_path, sound):
    file = made_by_ffmpeg(tmp_path / "a.flac", "-f", "lavfi", "-i", sound)
    item = server.finished(server.upload(file))
    assert (item["status"], item["notices"]) == ("ready", ["No speech was found."])
    assert server.segments(item["id"]) == []


def test_a_sentence_after_many_repeats_is_not_lost(server, tmp_path):
    *_, last = recording(tmp_path / "a.wav", *["en-again", 0.2] * 15, "en-elephant")
    item = server.finished(server.upload(tmp_path / "a.wav", language="en"))
    assert spoken_at(server, item["id"], "finally") == [pytest.approx(last, abs=0.5)]


def test_a_cut_off_recording_is_processed_and_says_so(server, tmp_path):
    recording(tmp_path / "a.wav", "en-elephant", 10)
    file = made_by_ffmpeg(tmp_path / "a.mp3", "-i", tmp_path / "a.wav")
    os.truncate(file, file.stat().st_size // 2)
    item = server.finished(server.upload(file, language="en"))
    assert item["status"] == "ready"
    assert item["notices"][0].startswith("The recording is cut off at 0:06 of 0:12")
    assert spoken_at(server, item["id"], "elephant")


def test_a_short_upload_finishes_while_long_ones_fill_every_slot(server, tmp_path):
    long_ones = []
    for _ in range(SLOTS["speech"] + 1):
        recording(tmp_path / "long.wav", *["en-harbour", "en-library"] * 45)
        long_ones.append(server.upload(tmp_path / "long.wav", language="en"))

    def states():
        return sorted(server.stage(each, "transcribe")["status"] for each in long_ones)

    full = ["queued"] + ["running"] * SLOTS["speech"]
    eventually(lambda: states() == full)
    recording(tmp_path / "short.wav", "en-again")
    short = server.finished(server.upload(tmp_path / "short.wav", language="en"))
    meanwhile = states()
    for each in long_ones:
        server.api.delete(f"/items/{each}")
    assert (short["status"], meanwhile) == ("ready", full)


def test_cancel_and_retry(server, tmp_path):
    recording(tmp_path / "a.wav", "en-harbour")
    item_id = server.upload(tmp_path / "a.wav", language="en")
    eventually(lambda: server.stage(item_id, "transcribe")["status"] == "running")
    assert server.api.post(f"/items/{item_id}/cancel").json()["status"] == "cancelled"
    assert server.api.post(f"/items/{item_id}/cancel").status_code == 409
    server.api.post(f"/items/{item_id}/retry").raise_for_status()
    assert server.finished(item_id)["status"] == "ready"
    assert len(server.segments(item_id)) == 1


def test_a_language_that_no_model_knows_is_said_so(server, tmp_path):
    recording(tmp_path / "a.wav", "en-again")
    item = server.finished(server.upload(tmp_path / "a.wav", language="Cantonese"))
    assert item["status"] == "partial"
    assert "doesn't know the language 'yue'" in server.stage(item["id"], "transcribe")["error"]
