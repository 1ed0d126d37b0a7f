"""The settings and the archive, as commands open them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from archive.errors import HaystackError

if TYPE_CHECKING:
    from archive.settings import Settings
    from archive.store import Archive


def read_settings() -> "Settings":
    from pydantic import ValidationError

    from archive.settings import Settings
    from workers.logs import configure_logging

    configure_logging()
    try:
        return Settings()
    except ValidationError as error:
        faults = (
            "".join(f"HAYSTACK_{name}: ".upper() for name in fault["loc"][:1]) + fault["msg"]
            for fault in error.errors()
        )
        raise HaystackError("\n".join(faults)) from None


@contextmanager
def command_archive(create: bool = False, full_stack: bool = False) -> Iterator["Archive"]:
    from app.launch.opening import check_exists, opened_archive

    settings = read_settings()
    if not create:
        check_exists(settings)
    with opened_archive(settings, full_stack) as archive:
        archive.prepare()
        yield archive
