"""The vector indexes, with made-up vectors. tests/server has the real model."""

import pytest
from sqlalchemy import delete, update

from archive.access import personal_key
from archive.outbox import mark_changed
from archive.tables import Item, PassageVectors, Reader
from archive.trash import purge
from tests.builders import (
    add_item,
    add_sentences,
    add_speaker,
    add_user,
    add_vectors,
    find,
    index_all,
    probe_for,
)


@pytest.fixture
def ids(archive, ana):
    ids = {}
    for title, meaning in {
        "same": "flood",
        "close": "flood flood flood rain dam",
        "other": "opera",
    }.items():
        ids[title] = add_item(archive, ana, title=title, source=title[0])
        add_sentences(archive, ids[title], "hello", "flood" if title == "other" else "سیلاب")
        add_vectors(archive, ids[title], "greeting", meaning)
    index_all(archive)
    return ids


def found(archive, viewer, text="flood", mode="meaning", **options):
    hits = find(archive, viewer, text, mode=mode, probe=probe_for("flood"), **options).hits
    return [(hit.title, *hit.matched_by) for hit in hits]


def test_related_items_come_in_order_and_each_says_why(archive, ana, ids):
    assert found(archive, ana) == [("same", "meaning"), ("close", "meaning")]
    assert found(archive, ana, mode="both")[2] == ("other", "words")
    [moment] = find(archive, ana, "flood", mode="meaning", probe=probe_for("flood")).hits[0].moments
    assert (moment.text, moment.start_ms, moment.similarity) == (
        "سیلاب",
        10_000,
        pytest.approx(1, abs=0.01),
    )
    assert found(archive, ana, "", like=moment.sentence.id) == [("close", "meaning")]
    assert find(archive, ana, "volcano", mode="meaning", probe=probe_for("volcano")).total == 0


def test_conditions_hold_in_every_mode(archive, ana, ids):
    add_speaker(archive, ana, ids["same"], slice(0, 1), name="Eva")
    add_speaker(archive, ana, ids["close"], slice(1, 2), name="Eva")
    index_all(archive)
    for query in ("flood source:c", "flood -title:same", "speaker:Eva flood"):
        assert found(archive, ana, query) == [("close", "meaning")]
    assert found(archive, ana, filters={"source": "c"}) == [("close", "meaning")]
    assert (
        find(archive, ana, "flood date:2020", mode="meaning", probe=probe_for("flood")).undated == 2
    )


def test_the_vectors_follow_readers_changes_and_deletions(archive, ana, ids):
    ben = add_user(archive, "ben")
    assert len(found(archive, ben)) == 2
    with archive.database.write() as db:
        db.execute(
            update(Reader).filter_by(item_id=ids["same"]).values(reader=personal_key(ana.id))
        )
        mark_changed(db, db.get(Item, ids["same"]))
        db.execute(delete(PassageVectors).filter_by(item_id=ids["other"]))
    add_vectors(archive, ids["other"], "flood flood rain")
    purge(archive, ana, ids["close"])
    index_all(archive)
    assert found(archive, ben) == [("other", "meaning")]
    assert found(archive, ana) == [("same", "meaning"), ("other", "meaning")]
    assert find(archive, ana, "opera", mode="meaning", probe=probe_for("opera")).total == 0
