import pytest
from sqlalchemy import select

from archive import accounts, jobs
from archive.backup.repository import Repository
from archive.backup.restore import restore_snapshot
from archive.backup.rows import LEFT_OUT
from archive.backup.snapshot import take_snapshot
from archive.errors import BadInputError, ConflictError, HaystackError
from archive.tables import Base, Job
from archive.trash import purge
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


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "backup")


def every_row(archive):
    tables = [table for table in Base.metadata.sorted_tables if table.name not in LEFT_OUT]
    with archive.database.read() as db:
        return {t.name: db.execute(select(t).order_by(*t.primary_key)).all() for t in tables}


def restore(archive, repository, name=None):
    return restore_snapshot(archive, repository, repository.manifest(name))


def test_everything_comes_back_on_the_other_stack(stack, archive, open_archive, repository):
    ana = add_user(archive)
    item_id = add_item(archive, ana, [plan("first")], content=b"bytes", title="采访", source="a")
    add_item(archive, ana, content=b"bytes", source="b")
    add_sentences(archive, item_id, ("el río rojo", "the red river"), language="es")
    add_speaker(archive, ana, item_id, name="Eva")
    add_vectors(archive, item_id, "river")
    with archive.database.write() as db:
        accounts.create_api_token(db, "script")
    take_snapshot(archive, repository)

    other = open_archive("full" if stack == "embedded" else "embedded")
    assert restore(other, repository) == 1
    assert every_row(other) == every_row(archive)
    assert other.media.original(item_id).read_bytes() == b"bytes"
    index_all(other)
    assert find(other, ana, "river title:采访 source:b speaker:Eva").total == 1
    assert find(other, ana, "stream", mode="meaning", probe=probe_for("river")).total == 1
    add_sentences(other, add_item(other, add_user(other, "ben"), [plan("first")]), "ids go on")
    with pytest.raises(ConflictError, match="already has items"):
        restore(other, repository)


def test_a_job_that_was_running_is_queued_again(archive, open_archive, repository):
    add_item(archive, add_user(archive), [plan("first")])
    with archive.database.write() as db:
        jobs.claim(db, "media", 1000)
    take_snapshot(archive, repository)
    restore(other := open_archive("embedded"), repository)
    with other.database.read() as db:
        assert db.execute(select(Job.state, Job.lease)).all() == [("queued", None)]


def test_only_new_files_are_copied_and_old_snapshots_stay_until_pruned(
    archive, open_archive, repository
):
    ana = add_user(archive)
    first = add_item(archive, ana, content=b"first")
    assert "1 items, 1 files copied" in take_snapshot(archive, repository)
    add_item(archive, ana)
    assert "2 items, 1 files copied" in take_snapshot(archive, repository)
    purge(archive, ana, first)
    assert "1 items, 0 files copied" in take_snapshot(archive, repository)
    restore(other := open_archive("embedded"), repository, repository.snapshots()[0])
    assert other.media.original(first).read_bytes() == b"first"
    take_snapshot(archive, repository, keep=1)
    assert repository.verify() == len(list(repository.root.glob("objects/*/*"))) == 2


def test_an_item_deleted_during_the_backup_is_left_out_whole(archive, repository, monkeypatch):
    ana = add_user(archive)
    ids, add = {add_item(archive, ana) for _ in range(2)}, repository.add

    def add_then_delete_the_other(path):
        for other in ids - {path.parent.name} if len(ids) == 2 else ():
            purge(archive, ana, other)
            ids.remove(other)
        return add(path)

    monkeypatch.setattr(repository, "add", add_then_delete_the_other)
    take_snapshot(archive, repository)
    assert set(repository.manifest().items) == ids


def test_damage_in_the_backup_is_named_and_nothing_is_half_restored(
    archive, open_archive, repository
):
    item_id = add_item(archive, add_user(archive), content=b"sound")
    take_snapshot(archive, repository)
    next(p for p in repository.root.glob("objects/*/*") if p.stat().st_size == 5).write_bytes(
        b"noise"
    )
    with pytest.raises(BadInputError, match=f"{item_id}/original"):
        repository.verify()
    other = open_archive("embedded")
    with pytest.raises(BadInputError, match=f"{item_id}/original"):
        restore(other, repository)
    assert every_row(other)["items"] == []


def test_damage_in_the_archive_is_reported_and_never_replaces_a_good_copy(archive, repository):
    ana = add_user(archive)
    saved = add_item(archive, ana, content=b"saved")
    take_snapshot(archive, repository)
    unsaved = add_item(archive, ana)
    archive.media.original(saved).write_bytes(b"rotten")
    archive.media.original(unsaved).unlink()
    with pytest.raises(HaystackError, match=unsaved):
        take_snapshot(archive, repository, keep=1)
    assert len(repository.snapshots()) == 2
    assert repository.manifest().items[saved]["original"].size == len(b"saved")
