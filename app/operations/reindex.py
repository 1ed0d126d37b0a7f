"""`haystack reindex`. Each item replaces its own document, so search never has a hole in it."""

import shutil
import time
from contextlib import ExitStack, suppress

from rich.console import Console
from rich.progress import Progress
from sqlalchemy import func, select

from app.launch.data_lock import holding_data_folder
from archive.errors import ConflictError
from archive.search.indexer import index_pending, queue_differences
from archive.store import INDEX_FOLDER, Archive
from archive.tables import OutboxEntry


def rebuild_index(archive: Archive) -> int:
    settings = archive.settings
    with ExitStack() as held, Progress(console=Console(stderr=True), transient=True) as progress:

        def become_the_indexer() -> bool:
            """Embedded, a running server is the only writer, and is left to do the work."""
            with suppress(ConflictError):
                held.enter_context(holding_data_folder(settings, wait_s=0))
                return True
            return False

        may_write = settings.is_full_stack or become_the_indexer()
        if may_write and not settings.is_full_stack:
            # Nobody is searching, and starting afresh also mends an index that can't be opened.
            shutil.rmtree(settings.data_dir / INDEX_FOLDER, ignore_errors=True)
        total = queue_differences(archive, everything=True)
        bar = progress.add_task("Indexing", total=total)
        while left := _left(archive):
            progress.update(bar, completed=total - left)
            if may_write := may_write or become_the_indexer():
                index_pending(archive)
            else:
                time.sleep(0.2)
        archive.index.close()
    return total


def _left(archive: Archive) -> int:
    with archive.database.read() as db:
        return db.scalars(select(func.count()).where(~OutboxEntry.is_change)).one()
