"""Captions, training data, a second pass and reprocessing, on canned transcripts."""

import io

import pytest
from sqlalchemy import select

from archive import jobs, reprocessing
from archive.editing.corrections import correct
from archive.errors import BadInputError, ConflictError
from archive.items import segments_of
from archive.reprocessing import Selection
from archive.tables import Captions, Item, Segment
from archive.training.agreement import agreements, aligned
from benchmarks.recordings import silence, write
from decoder.client import Passage, Word
from tests.builders import add_item, add_sentences, add_speaker
from workers.speech.captions import read_captions
from workers.speech.saving import drop_earlier_pass, save_passage, supersede
from workers.stages import plan_jobs
from workers.training_data import export_training


def segments(archive, item_id):
    with archive.database.read() as db:
        return db.scalars(segments_of(item_id)).all()


@pytest.mark.only_on("embedded")
def test_only_runs_of_three_agree_and_the_rest_is_timed_between_them(archive, ana):
    item_id = add_item(archive, ana)
    add_sentences(archive, item_id, "one two three four five six", "noise noise", "我们去北京开会")
    lines = [["Zero: ONE, two three FOR five six"], ["unsaid words"], ["我們去北京。"]]
    written = aligned(lines, segments(archive, item_id))
    runs = [[word.key for word in run] for run in agreements(written)]
    assert runs == [["one", "two", "three"], list("我们去北京")]
    starts = [word.start_ms for word in written]
    assert starts == sorted(starts)
    assert (starts[4], starts[9]) == (1500, 20_000)


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        ("\r\n\r\n1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>Hola</i>\r\n", [["Hola", 1000, 2000]]),
        ("WEBVTT\n\n00:01.000 --> 00:02.000\nHola\n", [["Hola", 1000, 2000]]),
        ("Hola.\n\n---\nAdiós.", [["Hola."], ["Adiós."]]),
    ],
)
def test_captions_are_read_as_people_save_them(data, lines):
    assert read_captions("a.txt", io.BytesIO(data.encode("utf-8-sig"))).lines == lines


@pytest.mark.parametrize(("data", "why"), [(b"%PDF-1.4", "have to be SRT"), (b" \n", "no words")])
def test_other_files_are_refused_as_captions(data, why):
    with pytest.raises(BadInputError, match=why):
        read_captions("a.srt", io.BytesIO(data))


def test_one_voice_never_lands_in_both_sets_and_restricted_items_stay_out(archive, ana, tmp_path):
    ids = {}
    for number, sound in enumerate(["ann", "ann", "ann", "bo", "cy", "secret"]):
        write(tmp_path / "a.wav", [silence(4 + number)])
        content, readers = (tmp_path / "a.wav").read_bytes(), ["me"] * (sound == "secret")
        ids[item_id := add_item(archive, ana, content=content, readers=readers)] = sound
        add_sentences(archive, item_id, f"{sound} says three words")
        add_speaker(archive, ana, item_id, sound=sound)
        with archive.database.write() as db:
            db.add(Captions(item_id=item_id, filename="", lines=[[f"{sound} says three words"]]))
    written = export_training(archive, tmp_path / "set", "kaldi", None, 0.4, False)
    assert sorted(ids[each.item_id] for each in written) == ["ann", "ann", "ann", "bo", "cy"]
    assert len({(ids[each.item_id], each.person, each.split) for each in written}) == 3
    for split in ("train", "test"):
        tables = [
            (tmp_path / "set" / split / n).read_text().splitlines()
            for n in ("wav.scp", "text", "utt2spk")
        ]
        keys = [[line.split()[0] for line in table] for table in tables]
        assert keys[0] and keys == [sorted(keys[0])] * 3
        assert all((tmp_path / line.split()[1]).stat().st_size > 60_000 for line in tables[0])
    with pytest.raises(ConflictError, match="not empty"):
        export_training(archive, tmp_path / "set", "kaldi", None, 0.4, False)


def passage(*texts):
    sentences = [
        [Word(text=text, start_ms=n * 1000, end_ms=n * 1000 + 900, confidence=1)]
        for n, text in enumerate(texts)
    ]
    return Passage(language="es", spans=[(0, len(texts) * 1000)], model="m", sentences=sentences)


def test_a_second_pass_replaces_the_draft_but_not_a_correction(archive, ana):
    item_id = add_item(archive, ana)
    with archive.database.write() as db:
        draft = save_passage(db, item_id, None, passage("uno", "dos", "tres"))
        draft.segments[0].english = "one"
        correct(db, ana, db.get(Item, item_id), draft.segments[1], 0, text="DOS")
    with archive.database.write() as db:
        supersede(
            db,
            item_id,
            range(1, draft.id + 1),
            None,
            [save_passage(db, item_id, None, passage("1", "2"))],
        )
    assert [each.text for each in segments(archive, item_id)] == ["1", "DOS", "tres"]
    with archive.database.write() as db:
        drop_earlier_pass(db, item_id, range(1, draft.id + 1))
        awaiting = db.scalars(select(Segment.text).where(Segment.awaits_english)).all()
    left = [(each.text, each.english, each.english_kind) for each in segments(archive, item_id)]
    assert left == [("1", "one", "draft"), ("DOS", None, None)]
    assert sorted(awaiting) == ["1", "DOS"]


def test_items_are_reprocessed_by_model_language_or_failure_in_their_turn(archive, ana):
    def processed(language, failed=None, **models):
        add_sentences(archive, item_id := add_item(archive, ana), ("a b", "c"), language=language)
        with archive.database.write() as db:
            jobs.schedule(db, item := db.get(Item, item_id), plan_jobs(item.info))
            for job in item.jobs:
                job.state, job.model = (
                    "failed" if job.stage == failed else "done",
                    models.get(job.stage),
                )
        return item_id

    voted, gisted = processed("es", transcribe="big + tiny"), processed("ar", translate="tiny")
    broken = processed("ar", failed="meaning", transcribe="tiny.en")
    with archive.database.write() as db:
        by_model = reprocessing.select_items(db, Selection(model="tiny"))
        assert by_model == {voted: "transcribe", gisted: "translate"}
        assert reprocessing.select_items(db, Selection(language="ar")).keys() == {gisted, broken}
        assert not reprocessing.select_items(db, Selection(language="es", failed=True))
        reprocessing.mark(
            db, by_model | reprocessing.select_items(db, Selection(failed=True)), "fast"
        )
    assert len(segments(archive, voted)) == 1
    reprocessing.take_up_next(archive.database, plan_jobs)
    with archive.database.read() as db:
        items = [db.get(Item, each) for each in (voted, gisted, broken)]
        queued = [[job.stage for job in item.jobs if job.state == "queued"] for item in items]
        assert (reprocessing.count_waiting(db), items[0].profile) == (0, "fast")
    assert queued == [["transcribe"], ["translate"], ["meaning"]]
    assert [(each.text, each.english) for each in segments(archive, gisted)] == [("a b", None)]
