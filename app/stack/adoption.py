"""Keeps a data folder to one stack, so that an archive never seems to have vanished."""

from sqlalchemy import exists, select

from app.stack.private import stack_folder
from archive.backup.rows import copy_rows
from archive.errors import ConflictError
from archive.settings import Settings
from archive.store import SQLITE_FILE, Archive
from archive.tables import Item, User


def check_not_full_stack(settings: Settings) -> None:
    if stack_folder(settings).exists():
        raise ConflictError(f"{settings.data_dir} holds a full-stack archive. Add --full-stack.")


def check_no_embedded_items(settings: Settings) -> None:
    if not (settings.data_dir / SQLITE_FILE).exists():
        return
    embedded = Archive(settings)
    embedded.prepare()
    with embedded.database.read() as db:
        has_items = db.scalar(select(exists(Item)))
    embedded.database.engine.dispose()
    if has_items:
        raise ConflictError(
            f"{settings.data_dir} holds an embedded archive. To move it, run `haystack backup "
            "FOLDER`, set HAYSTACK_DATA_DIR to a new folder, and run "
            "`haystack restore --full-stack FOLDER`."
        )


def adopt_accounts(settings: Settings, archive: Archive) -> None:
    """Accounts and tokens that were made in this folder before its first full-stack start."""
    file = settings.data_dir / SQLITE_FILE
    if not file.exists():
        return
    embedded = Archive(settings).database
    with embedded.read() as source, archive.database.write() as target:
        if target.scalar(select(exists(User))):
            return
        copy_rows(source, target)
    embedded.engine.dispose()
    file.unlink()
