"""Takes a backup while the archive is in use."""

import shutil
from pathlib import Path

from sqlalchemy import delete, select

from archive.backup.repository import Manifest, Repository, SavedFile
from archive.backup.rows import copy_rows
from archive.database import Database, sqlite_url
from archive.errors import HaystackError
from archive.media_folder import ORIGINAL, POSTER
from archive.store import Archive
from archive.streams.tape import Tape
from archive.tables import Item


def take_snapshot(archive: Archive, repository: Repository, keep: int | None = None) -> str:
    """Return a line that says what was done.

    The rows are read in one transaction. The files that they name never change afterwards, but for
    growing while their item is recorded, and going away when it is deleted.
    """
    archive.media.check_mounted()
    with repository.writing():
        scratch = repository.root / "objects" / "scratch"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        copy = Database(sqlite_url(scratch / "database"))
        copy.migrate()
        with archive.database.read() as source, copy.write() as target:
            copy_rows(source, target)
        saver = _FileSaver(archive, repository)
        with copy.write() as db:
            # Those that are being recorded come first, before their files are made into one.
            for item in db.scalars(select(Item).order_by(Item.live_state.is_(None))).all():
                if not saver.save(item):
                    db.execute(delete(Item).where(Item.id == item.id))
        copy.engine.dispose()
        name = repository.add_manifest(
            Manifest(database=repository.add(scratch / "database"), items=saver.items)
        )
        shutil.rmtree(scratch)
        done = f"Snapshot {name}: {len(saver.items):,} items, {saver.copied:,} files copied."
        if saver.faults:
            advice = "But these are missing or damaged in the archive; see `haystack doctor`:"
            raise HaystackError("\n".join([done, advice, *saver.faults]))
        if keep:
            repository.prune(keep)
    return done


class _FileSaver:
    def __init__(self, archive: Archive, repository: Repository) -> None:
        self._archive, self._repository = archive, repository
        self._before = repository.manifest().items if repository.snapshots() else {}
        self.items: dict[str, dict[str, SavedFile]] = {}
        self.faults: list[str] = []
        self.copied = 0

    def save(self, item: Item) -> bool:
        """False if the item was deleted meanwhile, or was made whole: the next snapshot has it."""
        names = {ORIGINAL, item.playback_file or ORIGINAL, POSTER if item.has_poster else ORIGINAL}
        names |= {picture.name for picture in self._archive.media.folder(item.id).glob("*-*.jpg")}
        if item.live_state:
            names = {file.name for file in Tape(self._archive.media.folder(item.id)).files()}
        saved = {}
        for name in sorted(names):
            path = self._archive.media.folder(item.id) / name
            try:
                saved[name] = self._save_file(item, path)
            except FileNotFoundError:
                with self._archive.database.read() as db:
                    if item.live_state or db.get(Item, item.id) is None:
                        return False
                self.faults.append(f"  {path}")
        if not saved and item.live_state:
            return False
        if ORIGINAL in saved and saved[ORIGINAL].sha256 != item.sha256:
            self.faults.append(f"  {self._archive.media.original(item.id)}")
        self.items[item.id] = saved
        return True

    def _save_file(self, item: Item, path: Path) -> SavedFile:
        if path.name == ORIGINAL:
            # A good copy that is already here beats whatever has become of the archive's.
            known: SavedFile | None = SavedFile(sha256=item.sha256, size=item.size, modified_ns=0)
        else:
            facts, earlier = path.stat(), self._before.get(item.id, {}).get(path.name)
            is_same = earlier and earlier.modified_ns == facts.st_mtime_ns
            known = earlier if is_same else None
        if known and self._repository.has(known):
            return known
        self.copied += 1
        return self._repository.add(path)
