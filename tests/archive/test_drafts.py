from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update

from archive.access import personal_key, readable_item
from archive.details import Details
from archive.errors import NotAllowedError, NotFoundError
from archive.submitting import submit_draft
from archive.tables import Draft, Reader, Removal
from archive.trash import purge, remove_due_folders
from tests.builders import add_draft, add_item, add_user


def stored_files(archive):
    return [path.parent.name for path in archive.media.root.glob("*/*/*")]


def test_the_same_bytes_sent_at_once_make_one_item_with_every_arrival(archive):
    ana = add_user(archive)
    with ThreadPoolExecutor(6) as pool:
        ids = set(pool.map(lambda n: add_item(archive, ana, content=b"same", source=n), "abcdef"))
    assert stored_files(archive) == list(ids)
    with archive.database.read() as db:
        assert sorted(readable_item(db, ana, ids.pop()).sources) == list("abcdef")


def test_a_duplicate_of_a_closed_item_is_not_given_away(archive):
    ana, ben = add_user(archive), add_user(archive, "ben")
    closed = add_item(archive, ana, content=b"same")
    with archive.database.write() as db:
        db.execute(update(Reader).values(reader=personal_key(ana.id)))
    assert add_item(archive, ben, content=b"same") != closed
    with archive.database.read() as db, pytest.raises(NotFoundError):
        readable_item(db, ben, closed)


def test_only_the_owner_or_an_administrator_deletes(archive):
    item_id = add_item(archive, add_user(archive))
    with pytest.raises(NotAllowedError):
        purge(archive, add_user(archive, "ben"), item_id)
    purge(archive, add_user(archive, "root", "administrator"), item_id)
    assert stored_files(archive) == []


def test_a_draft_is_its_owners_alone(archive):
    draft = add_draft(archive, add_user(archive))
    with pytest.raises(NotFoundError):
        submit_draft(archive, add_user(archive, "ben"), draft.id, Details(), lambda _: [])


def test_an_abandoned_draft_expires_and_a_submitted_one_stays(archive):
    ana = add_user(archive)
    draft, item_id = add_draft(archive, ana), add_item(archive, ana)
    remove_due_folders(archive)
    assert sorted(stored_files(archive)) == sorted([draft.id, item_id])
    with archive.database.write() as db:
        db.execute(update(Removal).values(due_at=0))
    remove_due_folders(archive)
    assert stored_files(archive) == [item_id]
    with archive.database.read() as db:
        assert db.scalars(select(Draft)).all() == db.scalars(select(Removal)).all() == []
