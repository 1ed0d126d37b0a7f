"""The settings, as every command reads them."""

from typing import TYPE_CHECKING

from archive.errors import HaystackError

if TYPE_CHECKING:
    from archive.settings import Settings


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
