from sqlalchemy import update

from archive import jobs
from archive.access import personal_key
from archive.search import alerts
from archive.search.indexer import queue_differences
from archive.search.request import Search
from archive.tables import Item, Reader
from tests.builders import (
    add_item,
    add_sentences,
    add_user,
    add_vectors,
    index_all,
    plan,
    probe_for,
)


def save(archive, viewer, asked, probe=None):
    with archive.database.write() as db:
        alerts.save_search(db, viewer, "", asked, probe)


def inbox(archive, viewer):
    index_all(archive)
    with archive.database.read() as db:
        return sorted(
            (each.search.name, each.item.title) for each in db.scalars(alerts.inbox(viewer))
        )


def test_a_new_match_is_announced_once_to_whoever_may_open_it(archive, ana):
    ben = add_user(archive, "ben")
    add_item(archive, ana, title="old flood")
    for viewer in (ana, ana, ben):
        save(archive, viewer, Search("flood"))
    new, private = (add_item(archive, ana, title=f"{title} flood") for title in ("new", "private"))
    add_item(archive, ana, title="opera")
    with archive.database.write() as db:
        db.execute(update(Reader).filter_by(item_id=private).values(reader=personal_key(ana.id)))
    assert inbox(archive, ben) == [("flood", "new flood")]
    add_sentences(archive, new, "another flood")
    queue_differences(archive, everything=True)
    assert inbox(archive, ana) == [("flood", "new flood"), ("flood", "private flood")]


def test_an_item_is_judged_once_its_stages_have_ended(archive, ana):
    save(archive, ana, Search("flood -drill"))
    item_id = add_item(archive, ana, [plan("first")], title="flood")
    assert inbox(archive, ana) == []
    add_sentences(archive, item_id, "only a drill")
    with archive.database.write() as db:
        item = db.get(Item, item_id)
        jobs.finish(db, item, item.jobs[0])
    assert inbox(archive, ana) == []


def test_a_search_by_meaning_alerts_too(archive, ana):
    save(archive, ana, Search("deluge", mode="meaning"), probe_for("flood"))
    for meaning in ("flood", "opera"):
        add_sentences(archive, item_id := add_item(archive, ana, title=meaning), "کچھ")
        add_vectors(archive, item_id, meaning)
    assert inbox(archive, ana) == [("deluge", "flood")]
