"""Real voices, from the turns of a conversation to a confirmed name."""

import numpy as np
import pysubs2
import pytest
from playwright.sync_api import expect

from benchmarks.recordings import RATE, silence, write
from tests.builders import clip, recording


def enrol(server, file, name):
    return server.api.post("/voices", files={"file": file.read_bytes()}, data={"name": name})


def test_from_turns_to_a_confirmed_name(server, page, tmp_path):
    noise = np.random.default_rng(0).normal(0, 300, 60 * RATE).astype(np.int16)
    turns = ("john-budget", "cori-budget", "john-train", "cori-winter")
    parts = [noise, *(part for name in turns for part in (clip(name), silence(0.4)))]
    starts = write(tmp_path / "talk.wav", parts)[1::2]
    item_id = server.finished(server.upload(tmp_path / "talk.wav", language="en", title="Wells"))[
        "id"
    ]
    him, her = server.get(f"/items/{item_id}/speakers")["results"]
    assert (him["gender"], her["gender"]) == ("male", "female")
    assert sorted(turn[0] for turn in him["turns"] + her["turns"]) == pytest.approx(starts, abs=0.4)
    assert [s["speaker"] for s in server.segments(item_id)] == ["Speaker 1", "Speaker 2"] * 2
    names = {e["name"]: e for e in server.get(f"/items/{item_id}/entities")["results"]}
    assert [names[n]["kind"] for n in ("Maria Gomez", "Kenya", "United Nations", "budget")] == [
        "person",
        "place",
        "organisation",
        "topic",
    ]
    [moment] = server.get("/search", place="Kenya")["results"][0]["moments"]
    assert moment["snippet"][slice(*moment["highlights"][0])] == "Kenya"
    assert 62 < moment["start"] < 66

    assert "2 speakers" in enrol(server, tmp_path / "talk.wav", "John").json()["detail"]
    recording(tmp_path / "sample.wav", "john-garden")
    voice = enrol(server, tmp_path / "sample.wav", "John <b>").json()
    assert (voice["confirmed"], voice["suggested"]) == (0, 1)
    server.finished(item_id)
    assert [m["speaker"] for m in server.moments(item_id, "speaker:john budget")] == [
        "possibly John <b>"
    ]
    assert server.moments(item_id, "speaker:john winter") == []
    cues = pysubs2.SSAFile.from_string(server.api.get(f"/items/{item_id}/export?format=srt").text)
    assert cues[0].plaintext.startswith("[possibly John ＜b>]\nMaria")

    page.goto(f"/items/{item_id}")
    expect(page.locator("#timeline [class^=voice]")).to_have_count(2)
    page.get_by_label("Voice of Speaker 2").select_option("unknown")
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("#lines .who").first).to_have_text("John <b>")
    page.get_by_label("Name of Speaker 2").fill("Cori")
    page.get_by_label("Name of Speaker 2").press("Enter")
    expect(page.locator("#lines .who").last).to_have_text("Cori")
    assert server.segments(item_id)[1]["gender"] == "unknown"
    page.goto(f"/voices/{voice['id']}")
    expect(page.get_by_role("row")).to_contain_text("2 turns")
    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("button", name="Delete for good").click()
    page.wait_for_url("/voices")
    assert [s["voice"] for s in server.segments(item_id)] == [None, "Cori"] * 2
    server.api.delete(f"/items/{item_id}")
    assert server.get("/voices")["total"] == 0
