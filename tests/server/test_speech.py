"""Real recognition, from upload to search."""

import json
import os
import re
from itertools import pairwise

import numpy as np
import pytest

from benchmarks.recordings import RATE, over_telephone, read, silence, write
from benchmarks.server import eventually
from tests.builders import KOREAN_KALDI, PICTURE, clip, made_by_ffmpeg, recording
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


@pytest.mark.only_on("embedded")
def test_the_language_is_not_guessed_from_an_opening_of_music(server, tmp_path):
    music = read(made_by_ffmpeg(tmp_path / "a.flac", "-f", "lavfi", "-i", MUSIC))
    *_, start, _ = write(tmp_path / "a.wav", [*[music] * 3, clip("es-school"), silence(1)])
    server.through(item_id := server.upload(tmp_path / "a.wav"), "transcribe")
    [segment] = server.segments(item_id)
    assert (segment["language"], segment["start"]) == ("es", pytest.approx(start, abs=0.5))
    server.api.delete(f"/items/{item_id}")


@pytest.mark.only_on("embedded")
def test_no_sentence_of_a_minute_is_dropped_though_some_are_alike(server, tmp_path):
    said = {"en-harbour": "timber", "john-budget": "Kenya", "cori-budget": "budget"}
    said |= {"en-library": "yesterday", "john-train": "coast", "cori-winter": "village"}
    starts = recording(tmp_path / "a.wav", *(part for name in [*said] * 2 for part in (name, 0.3)))
    server.through(item_id := server.upload(tmp_path / "a.wav", language="en"), "transcribe")
    words = [word for segment in server.segments(item_id) for word in segment["words"]]
    server.api.delete(f"/items/{item_id}")
    assert starts[-1] > 55
    for wanted, (start, end) in zip([*said.values()] * 2, pairwise([*starts, 999]), strict=True):
        heard = " ".join(word["text"] for word in words if start - 0.3 < word["start"] < end)
        assert wanted.lower() in heard.lower(), start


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


@pytest.mark.parametrize(
    ("given", "name"), [("Cantonese", "Cantonese"), ("ps", "Pashto"), ("ku", "Kurdish")]
)
def test_a_language_that_no_model_knows_is_said_so(server, tmp_path, given, name):
    recording(tmp_path / "a.wav", "en-again")
    item = server.finished(server.upload(tmp_path / "a.wav", language=given))
    assert (item["status"], server.segments(item["id"])) == ("partial", [])
    assert f"No model here can transcribe {name}" in server.stage(item["id"], "transcribe")["error"]


def test_two_parties_on_a_telephone_are_both_heard_once_where_they_overlap(server, tmp_path):
    """Each channel also has the other's echo."""
    recording(tmp_path / "left.wav", "john-train", 3, "john-garden")
    [start] = recording(tmp_path / "right.wav", 4, "cori-winter", 6)
    lines = [
        over_telephone(tmp_path / f"{n}.wav", tmp_path / f"{n}8.wav") for n in ("left", "right")
    ]
    both = "amerge,pan=stereo|c0=c0+0.04*c1|c1=0.5*c1+0.02*c0"
    arguments = "-i", lines[0], "-i", lines[1], "-filter_complex", both, "-c:a", "pcm_mulaw"
    item = server.finished(server.upload(made_by_ffmpeg(tmp_path / "a.wav", *arguments)))
    words = ("train", "coast", "winter", "village")
    assert [len(spoken_at(server, item["id"], word)) for word in words] == [1] * 4
    assert spoken_at(server, item["id"], "last") == [pytest.approx(start, abs=0.5)]
    by_word = {
        w: s["speaker"] for s in server.segments(item["id"]) for w in words if w in s["text"]
    }
    assert by_word["train"] == by_word["coast"] != by_word["winter"] == by_word["village"]
    server.api.delete(f"/items/{item['id']}")


def test_a_draft_is_replaced_by_the_voted_transcript(server, tmp_path):
    starts = recording(tmp_path / "a.wav", "es-coffee", 1, "es-school")
    item_id = server.upload(tmp_path / "a.wav", language="es", profile="Accurate", two_passes="yes")
    drafted = eventually(lambda: server.segments(item_id))
    item = server.finished(item_id)
    voters = "openai/whisper-base + openai/whisper-tiny + openai/whisper-small"
    assert {segment["model"] for segment in drafted} == {"openai/whisper-base"}
    assert [(s["model"], s["english_kind"]) for s in server.segments(item_id)] == [
        (voters, "machine")
    ] * 2
    assert spoken_at(server, item_id, "niños") == [pytest.approx(starts[1] + 0.3, abs=0.5)]
    assert (item["status"], item["profile"]) == ("ready", "accurate")
    assert "no profile 'best'" in server.send(tmp_path / "a.wav", profile="best").json()["detail"]


def test_a_glossary_spells_a_name_and_is_put_nowhere_else(server, tmp_path):
    """Unaided, the model writes Gomez and neighbor."""
    recording(tmp_path / "a.wav", "john-budget", 1, "john-garden")
    added = server.api.patch("/glossary", json={"add": ["Maria Gomes\r\nKandahar", " "]}).json()
    item_id = server.upload(tmp_path / "a.wav", language="en", glossary="Zubaydah, Martech")
    server.through(item_id, "transcribe")
    left = server.api.patch("/glossary", json={"remove": added["results"]}).json()
    text = " ".join(segment["text"] for segment in server.segments(item_id))
    server.api.delete(f"/items/{item_id}")
    assert (added["results"], left["total"]) == (["Kandahar", "Maria Gomes"], 0)
    assert text.startswith("Maria Gomes told") and "at the market" in text
    assert not any(term in text for term in ("Kandahar", "Zubaydah", "Martech"))


def test_dari_is_served_as_persian_and_a_kaldi_model_serves_its_language(server, tmp_path):
    recording(tmp_path / "a.wav", 3, "ko-capital")
    korean = server.finished(server.upload(tmp_path / "a.wav", language="ko"))
    recording(tmp_path / "a.wav", "en-again")
    dari = server.finished(server.upload(tmp_path / "a.wav", language="Dari"))
    [segment, *_] = server.segments(korean["id"])
    assert (segment["model"], segment["start"]) == (str(KOREAN_KALDI), pytest.approx(3, abs=0.5))
    [quality] = dari["quality"]
    assert (quality["language"], quality["model"]) == ("prs", "openai/whisper-small")
    assert quality["rating"] == "unmeasured"
    assert "Dari recognition" in server.api.get(f"{server.url}/items/{dari['id']}").text


def test_captions_are_aligned_and_exported_with_corrections(server, tmp_path):
    starts = recording(tmp_path / "a.wav", "john-train", 1, "cori-winter", 1, "john-garden")
    late = (
        "1\n00:00:09,000 --> 00:00:13,000\nThe night train quits its terminus at ten,\n"
        "crosses two rivers, and reaches the coast.\n\n"
        "2\n00:00:15,000 --> 00:00:19,000\nPrevious winter the snow closed the mountain road.\n"
    )
    files = {
        "file": ("a.wav", (tmp_path / "a.wav").read_bytes()),
        "captions": ("a.srt", late.encode("utf-16")),
    }
    item_id = server.api.post("/items", files=files, data={"language": "en"}).json()["id"]
    assert server.finished(item_id)["status"] == "ready"
    cues = server.get(f"/items/{item_id}/segments", kind="subtitle")["results"]
    assert [cue["start"] for cue in cues] == pytest.approx(starts[:2], abs=0.5)
    assert len(server.moments(item_id, "terminus")) == 1
    garden = server.segments(item_id)[-1]
    change = {"version": garden["version"], "text": "My neighbour grows tomatoes."}
    server.api.patch(f"/items/{item_id}/segments/{garden['id']}", json=change).raise_for_status()

    server.command("export-training", tmp_path / "set", "--test-share", "0.3")
    server.api.delete(f"/items/{item_id}")
    listed = {file.parent: file.read_text().splitlines() for file in tmp_path.glob("set/*/*.jsonl")}
    rows = [json.loads(line) | {"in": folder} for folder, own in listed.items() for line in own]
    own = {row["text"]: row for row in rows if row["item"] == item_id}
    agreed = own.keys() - {change["text"]}
    assert len(agreed) == len(own) - 1 >= 3
    assert all(text in late and not re.search("quits|terminus|Previous", text) for text in agreed)
    assert own["The night train"]["speaker"] == own[change["text"]]["speaker"]
    assert len(listed) == 2
    assert len({(row["speaker"], row["in"]) for row in rows}) == len(
        {row["speaker"] for row in rows}
    )
    row = own["The night train"]
    wanted = read(tmp_path / "a.wav")[round(row["start"] * RATE) : round(row["end"] * RATE)]
    np.testing.assert_array_equal(read(row["in"] / row["file_name"]), wanted)
