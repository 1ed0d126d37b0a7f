"""Loads a dump into a table of its own. One row's change then puts that in place of the old one."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout
from sqlalchemy import delete, inspect, select, update

from archive.database import bulk_insert
from archive.errors import BadInputError, ConflictError, NotFoundError
from archive.lexicon.dumps import Dump
from archive.lexicon.key_files import KeyFileWriter, key_file, keys_folder
from archive.lexicon.pairing import Pairing, Report
from archive.store import Archive
from archive.tables import Item, LexiconDump

TABLE_PREFIX = "pairs_"
COLUMNS = ("a_key", "a_title", "b_language", "b_key", "b_title", "count", "split")
# Time for look-ups that began on the old table to end.
GRACE_S = 1


def import_dump(
    archive: Archive,
    dump: Dump,
    report: Report = lambda read: None,
    begin: Callable[[str], None] = lambda step: None,
) -> LexiconDump:
    """`begin` is told of each step as it starts."""
    table, pairing = f"{TABLE_PREFIX}{secrets.token_hex(6)}", Pairing(dump, report)
    with _sole_importer(archive):
        begin("Reading")
        _create(archive, table)
        with KeyFileWriter(key_file(archive, table), dump.language) as keys:
            for rows in pairing.rows():
                archive.media.check_usable()
                with archive.lexicon_database.write() as db:
                    bulk_insert(db.connection(), table, COLUMNS, rows)
                keys.add(rows)
        if not pairing.links:
            raise BadInputError(
                f"No link in {dump.langlinks.name} is from an article in {dump.page.name}."
            )
        begin("Indexing")
        _index(archive, table)
        counts = {
            "links": pairing.links,
            "pairs": pairing.distinct_pairs(),
            "imported_at": time.time(),
        }
        with archive.database.write() as db:
            was_there = db.get(LexiconDump, dump.language) is not None
            loaded = db.merge(
                LexiconDump(language=dump.language, date=dump.date, table_name=table, **counts)
            )
        _revisit_every_item(archive)
        time.sleep(GRACE_S * was_there)
    return loaded


def remove_dump(archive: Archive, language: str) -> None:
    with _sole_importer(archive):
        with archive.database.write() as db:
            if not db.scalar(
                delete(LexiconDump).filter_by(language=language).returning(LexiconDump.language)
            ):
                raise NotFoundError(f"No dump of '{language}' has been imported.")
        _revisit_every_item(archive)
        time.sleep(GRACE_S)


def _revisit_every_item(archive: Archive) -> None:
    with archive.database.write() as db:
        db.execute(update(Item).values(awaits_lexicon=True))


@contextmanager
def _sole_importer(archive: Archive) -> Iterator[None]:
    """Before and after, it clears away whatever is not in use, such as a killed import's table."""
    archive.media.check_usable()
    keys_folder(archive).mkdir(exist_ok=True)
    try:
        with FileLock(keys_folder(archive) / "lock", timeout=0):
            _drop_unused(archive)
            try:
                yield
            finally:
                _drop_unused(archive)
    except Timeout:
        raise ConflictError("Another import is under way. Try again when it has ended.") from None


def _drop_unused(archive: Archive) -> None:
    with archive.database.read() as db:
        used = set(db.scalars(select(LexiconDump.table_name)))
    for table in set(inspect(archive.lexicon_database.engine).get_table_names()) - used:
        if table.startswith(TABLE_PREFIX):
            key_file(archive, table).unlink(missing_ok=True)
            _execute(archive, f"DROP TABLE {table}")


def _create(archive: Archive, table: str) -> None:
    # A prefix is a range of keys only where they are ordered by their bytes.
    key = 'TEXT COLLATE "C"' if archive.settings.is_full_stack else "TEXT"
    kinds = (key, "TEXT", "TEXT", key, "TEXT", "INTEGER", "INTEGER")
    columns = ", ".join(f'"{name}" {kind}' for name, kind in zip(COLUMNS, kinds, strict=True))
    _execute(archive, f"CREATE TABLE {table} ({columns})")


def _index(archive: Archive, table: str) -> None:
    for side in "ab":
        on = f"ON {table} ({side}_key, b_language)"
        _execute(archive, f"CREATE INDEX {table}_{side} {on}")
        _execute(archive, f'CREATE INDEX {table}_{side}_often {on} WHERE "count" > 1')
    if archive.settings.is_full_stack:
        _execute(archive, f"ANALYZE {table}")


def _execute(archive: Archive, statement: str) -> None:
    """With room to sort in; and a dump is public, so its pages need no wiping when they go."""
    preparations = ["SET LOCAL maintenance_work_mem = '256MB'"]
    if not archive.settings.is_full_stack:
        preparations = [
            "PRAGMA cache_size = -200000",
            "PRAGMA threads = 2",
            "PRAGMA secure_delete = 0",
        ]
    with archive.lexicon_database.write() as db:
        for each in (*preparations, statement):
            db.connection().exec_driver_sql(each)
