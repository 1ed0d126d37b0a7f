import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from archive import collections, trash
from archive.access import changeable_item, readable_item
from archive.editing import corrections, history
from archive.editing.describing import DetailsChange, describe
from archive.editing.timing import retimed
from archive.errors import BadInputError, ConflictError, NotAllowedError, NotFoundError
from archive.items import segments_of
from archive.jobs import claim
from archive.search.suggestions import completions
from archive.spans import Span
from archive.tables import Collection, Edit, Item, Speaker
from archive.voices import naming
from tests.builders import (
    add_item,
    add_sentences,
    add_speaker,
    add_user,
    add_vectors,
    find,
    index_all,
    plan,
    probe_for,
)

WORDS = [[0, 3, 0, 400, 0.9], [4, 9, 500, 900, 0.2], [10, 14, 1000, 1400, 0.8]]


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("The boats left.", [(0, 400, 0.9), (500, 900, 1), (1000, 1400, 0.8)]),
        ("the go ats left", [(0, 400, 0.9), (500, 700, 1), (700, 900, 1), (1000, 1400, 0.8)]),
        ("the left", [(0, 400, 0.9), (1000, 1400, 0.8)]),
        ("the old goats left", [(0, 400, 0.9), (400, 500, 1), (500, 900, 0.2), (1000, 1400, 0.8)]),
    ],
)
def test_a_correction_keeps_word_times(text, times):
    assert [tuple(word[2:]) for word in retimed("the goats left", WORDS, text)] == times


def test_chinese_keeps_its_times_by_the_character():
    words = retimed("我去背景。", [[0, 2, 0, 400, 1], [2, 5, 600, 1000, 0.3]], "我去北京。")
    assert [word[:3] for word in words] == [[0, 1, 0], [1, 2, 200], [2, 3, 600], [3, 5, 800]]


@given(st.lists(st.sampled_from(["the", "goats", "left", "x", "北", "-"]), min_size=1, max_size=8))
def test_any_correction_times_every_word_in_order(words):
    text = " ".join(words)
    timed = retimed("the goats left", WORDS, text)
    assert [text[a:b] for a, b, *_ in timed] == words
    times = [time for word in timed for time in word[2:4]]
    assert times == sorted(times)
    assert 0 <= times[0] <= times[-1] <= 1400


@pytest.fixture
def item_id(archive, ana):
    item_id = add_item(archive, ana, seconds=30, title="Tape")
    sentences = ("vino el varco", "the barque came"), ("y se fue", "and it left")
    add_sentences(archive, item_id, *sentences, language="es")
    return item_id


def correct(archive, viewer, item_id, version, place=0, **changes):
    with archive.database.write() as db:
        item, segment = (
            changeable_item(db, viewer, item_id),
            db.scalars(segments_of(item_id)).all()[place],
        )
        corrections.correct(db, viewer, item, segment, version, **changes)
    index_all(archive)
    return segment


def undo(archive, viewer, item_id, place=0):
    with archive.database.write() as db:
        edit = db.scalars(history.edits_of(item_id)).all()[place]
        subject = history.undo(db, viewer, changeable_item(db, viewer, item_id), edit.id).subject
    index_all(archive)
    return subject


def test_a_correction_is_found_at_its_word_and_can_be_undone(archive, ana, item_id):
    correct(archive, ana, item_id, 0, verified=True)
    correct(archive, ana, item_id, 1, text="vino el barco")
    [moment] = find(archive, ana, "barco").hits[0].moments
    assert (moment.start_ms, moment.sentence.is_stale) == (1000, True)
    assert (moment.sentence.english_status, find(archive, ana, "varco").total) == ("machine", 0)
    correct(archive, ana, item_id, 2, english="the ship came")
    with pytest.raises(ConflictError, match="changed again"):
        undo(archive, ana, item_id, place=1)
    assert undo(archive, ana, item_id).is_stale
    restored = undo(archive, ana, item_id, place=2)
    assert (restored.text, restored.is_stale, restored.english_status) == (
        "vino el varco",
        False,
        "verified",
    )
    assert find(archive, ana, "varco barque").total == 1


def test_a_colleagues_correction_is_not_overwritten(archive, ana, item_id):
    correct(archive, add_user(archive, "ben"), item_id, 0, text="vino el barco")
    with pytest.raises(ConflictError, match="ben changed this"):
        correct(archive, ana, item_id, 0, text="vino el arco")
    with pytest.raises(NotAllowedError):
        correct(archive, add_user(archive, "vic", "viewer"), item_id, 1, text="no")
    assert find(archive, ana, "barco").total == 1


def test_another_speaker_takes_the_sentence_and_its_turn(archive, ana, item_id):
    add_speaker(archive, ana, item_id, name="Rosa")
    correct(archive, ana, item_id, 0, place=1, speaker=corrections.NEW_SPEAKER)
    with archive.database.read() as db:
        assert [s.turns for s in db.get(Item, item_id).speakers] == [
            [[0, 1000]],
            [[10_000, 11_500]],
        ]
    assert find(archive, ana, "speaker:Rosa fue").total == 0
    undo(archive, ana, item_id)
    with archive.database.read() as db:
        assert [s.number for s in db.get(Item, item_id).speakers] == [1]
    assert find(archive, ana, "speaker:Rosa fue").total == 1


def test_a_note_is_found_at_its_time_and_is_its_authors(archive, ana, item_id):
    with archive.database.write() as db:
        item = changeable_item(db, ana, item_id)
        note = corrections.add_note(db, ana, item, Span.within(item, 12, 99, None), "A smuggler?")
        with pytest.raises(BadInputError, match="ends at 0:30"):
            Span.within(item, 31, 32, None)
    index_all(archive)
    [moment] = find(archive, ana, "note:smugglers").hits[0].moments
    assert (moment.start_ms, moment.badge, note.end_ms) == (12_000, "note", 30_000)
    ben = add_user(archive, "ben")
    with archive.database.write() as db, pytest.raises(NotAllowedError):
        corrections.remove_note(db, ben, changeable_item(db, ben, item_id), note.id)


def change(archive, viewer, item_id, **details):
    with archive.database.write() as db:
        describe(db, viewer, changeable_item(db, viewer, item_id), DetailsChange(**details))
    index_all(archive)


def test_details_are_changed_found_and_undone(archive, ana, item_id):
    change(
        archive,
        ana,
        item_id,
        source="Courier",
        add_keywords=["dock; Crane"],
        extra={"case": "K-17"},
    )
    change(archive, ana, item_id, remove_keywords=["crane"], recorded="2020/3/4")
    found = find(archive, ana, 'dock -crane extra:"k 17" recorded:2020-03-04')
    assert (found.total, found.facets["source"]) == (1, [("Courier", 1)])
    assert undo(archive, ana, item_id).keywords == ["dock", "Crane"]


def test_a_clip_keeps_its_wording_and_a_purge_warns_of_it(archive, ana, item_id):
    with archive.database.write() as db:
        db.add(found := Collection(owner_id=ana.id, name="Ships", description="", created_at=0))
        db.flush()
        collections.add_clip(db, ana, found, item_id, (0.2, 3, None), [], "")
    correct(archive, ana, item_id, 0, text="vino el barco")
    with archive.database.write() as db:
        trash.move_to_trash(db, ana, item_id)
    with archive.database.read() as db:
        [clip] = db.scalars(collections.clips_in(ana, found))
        assert [line["text"] for line in clip.quote] == ["vino el varco"]
    with pytest.raises(ConflictError, match="cites"):
        trash.purge(archive, ana, item_id)
    trash.purge(archive, ana, item_id, force=True)
    with archive.database.read() as db:
        assert (
            db.scalars(collections.clips_in(ana, found)).all()
            == db.scalars(select(Edit)).all()
            == []
        )


def everything_seen(archive, viewer):
    index_all(archive)
    return (
        find(archive, viewer, "varco").total,
        find(archive, viewer, "ship", mode="meaning", probe=probe_for("ship")).total,
        len(completions(archive.index, viewer, "var")),
    )


def test_the_trash_hides_an_item_and_its_work_until_it_is_restored(archive, ana, item_id):
    add_vectors(archive, item_id, "ship")
    busy = add_item(archive, ana, [plan("probe")])
    with archive.database.write() as db:
        for each in (item_id, busy):
            trash.move_to_trash(db, ana, each)
        assert claim(db, "media", 3) is None
    assert everything_seen(archive, ana) == (0, 0, 0)
    ben = add_user(archive, "ben")
    with archive.database.write() as db:
        with pytest.raises(NotFoundError):
            readable_item(db, ana, item_id)
        with pytest.raises(NotFoundError):
            trash.restore(db, ben, item_id)
        for each in (item_id, busy):
            trash.restore(db, ana, each)
        assert claim(db, "media", 3).item_id == busy
    assert everything_seen(archive, ben) == (1, 1, 1)


def test_only_its_readers_see_an_item_or_a_name_given_in_it(archive, ana, item_id):
    ben, cy = add_user(archive, "ben"), add_user(archive, "cy")
    add_vectors(archive, item_id, "ship")
    add_speaker(archive, ana, item_id, name="Rosa", sound="alto")
    shared, own = add_item(archive, cy), add_item(archive, ana, readers=["me"])
    for each in (shared, own):
        add_speaker(archive, ana, each, sound="alto")
    with pytest.raises(NotAllowedError):
        change(archive, cy, item_id, readers=["me"])
    change(archive, ana, item_id, readers=["BEN"])
    assert [everything_seen(archive, who) for who in (ana, ben, cy)] == [
        (1, 1, 1),
        (1, 1, 1),
        (0, 0, 0),
    ]
    with archive.database.read() as db:
        names = {speaker.item_id: speaker.shown_name for speaker in db.scalars(select(Speaker))}
        assert db.scalars(naming.visible_voices(cy)).all() == []
    assert (names[shared], names[own]) == ("Speaker 1", "possibly Rosa")
    assert find(archive, cy, "Rosa").total == 0


def test_a_restricted_upload_never_joins_a_shared_duplicate(archive, ana):
    ben = add_user(archive, "ben")
    shared = add_item(archive, ben, content=b"same")
    own = add_item(archive, ana, content=b"same", readers=["me"], source="Informer")
    index_all(archive)
    assert (own != shared, find(archive, ben, "informer").total) == (True, 0)
    assert add_item(archive, ana, content=b"same", readers=["ana"]) == own
    with pytest.raises(BadInputError, match="no user named 'bne'"):
        add_item(archive, ana, readers=["ana, bne"])
