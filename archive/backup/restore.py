import re
import tempfile
from pathlib import Path

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from archive.backup.repository import Manifest, Repository
from archive.backup.rows import copy_rows
from archive.database import Database, sqlite_url
from archive.errors import BadInputError, ConflictError
from archive.media_folder import sync
from archive.store import Archive
from archive.tables import Item, Job, JobState, OutboxEntry, Removal

PLAIN_NAME = re.compile(r"\w[\w.-]*")


def restore_snapshot(archive: Archive, repository: Repository, manifest: Manifest) -> int:
    """The files go first and the rows in one transaction, so a failed restore can be run again."""
    archive.media.check_usable(sum(file.size for _, file in manifest.files()))
    with archive.database.write() as db:
        _check_empty(db)
        # An item that was deleted here a moment ago must not lose its folder a second time.
        for removal in db.scalars(select(Removal)).all():
            if removal.folder in manifest.items:
                db.execute(delete(Removal).where(Removal.folder == removal.folder))
    with tempfile.TemporaryDirectory(dir=archive.settings.data_dir) as scratch:
        repository.extract("the database", manifest.database, Path(scratch, "database"))
        saved = Database(sqlite_url(Path(scratch, "database")))
        saved.migrate()
        _restore_files(archive, repository, manifest)
        with saved.read() as source, archive.database.write() as db:
            _check_empty(db)
            copy_rows(source, db)
            db.execute(
                update(Job)
                .where(Job.state == JobState.RUNNING)
                .values(state=JobState.QUEUED, lease=None, lease_until=None, attempt=0)
            )
            db.add_all(OutboxEntry(item_id=item_id) for item_id in manifest.items)
        saved.engine.dispose()
    return len(manifest.items)


def _restore_files(archive: Archive, repository: Repository, manifest: Manifest) -> None:
    for item_id, files in manifest.items.items():
        if not all(map(PLAIN_NAME.fullmatch, (item_id, *files))):
            raise BadInputError("The backup's manifest is damaged: it names a file with a path.")
        folder = archive.media.folder(item_id)
        folder.mkdir(parents=True, exist_ok=True)
        for name, file in files.items():
            # The media folder may have outlived its database: keep its file until ours is whole.
            partial = folder / f"{name}.restoring.part"
            repository.extract(f"{item_id}/{name}", file, partial)
            partial.replace(folder / name)
        sync(folder, folder.parent)


def _check_empty(db: Session) -> None:
    if db.scalar(select(exists(Item))):
        raise ConflictError(
            "This archive already has items, and a restore never overwrites any. "
            "Restore into a new data folder or an empty database."
        )
