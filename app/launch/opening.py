"""Opens the archive for a command, whichever stack it is on and whether or not a server runs."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from app.launch.data_lock import holding_data_folder
from app.stack import adoption
from app.stack.private import private_servers, running_urls, stack_folder
from archive.errors import ConflictError, NotFoundError
from archive.settings import Settings
from archive.store import SQLITE_FILE, Archive

STARTING_SERVER_S = 300


@contextmanager
def private_stack(settings: Settings) -> Iterator[dict[str, str]]:
    """The caller holds the data folder's lock."""
    adoption.check_no_embedded_items(settings)
    with private_servers(settings) as urls:
        archive = Archive(with_settings(settings, urls))
        archive.prepare()
        adoption.adopt_accounts(settings, archive)
        archive.database.engine.dispose()
        yield urls


def check_exists(settings: Settings) -> None:
    """A mistyped folder must not get a new, empty archive, and a backup of nothing."""
    files = (settings.data_dir / SQLITE_FILE, stack_folder(settings))
    if not settings.is_full_stack and not any(file.exists() for file in files):
        raise NotFoundError(f"There is no archive in {settings.data_dir}. Check HAYSTACK_DATA_DIR.")


def with_settings(settings: Settings, more: dict[str, str]) -> Settings:
    fields = settings.model_dump()
    fields.update(more)
    return Settings(**fields)


@contextmanager
def opened_archive(settings: Settings, full_stack: bool = False) -> Iterator[Archive]:
    """A stopped private stack runs for as long as the command does."""
    with ExitStack() as running:
        if not settings.is_full_stack and (full_stack or stack_folder(settings).exists()):
            settings = with_settings(settings, _reach_private_stack(settings, running))
        archive = Archive(settings)
        running.callback(archive.database.engine.dispose)
        yield archive


def _reach_private_stack(settings: Settings, running: ExitStack) -> dict[str, str]:
    deadline = time.monotonic() + STARTING_SERVER_S
    while True:
        try:
            running.enter_context(holding_data_folder(settings, wait_s=0))
        except ConflictError:
            if urls := running_urls(settings):
                return urls
            if time.monotonic() > deadline or not stack_folder(settings).exists():
                raise
            time.sleep(0.2)
        else:
            return running.enter_context(private_stack(settings))
