"""The archive's three parts, opened from the settings."""

from functools import cached_property

from sqlalchemy import URL

from archive.database import Database
from archive.media_folder import MediaFolder
from archive.search.index import SearchIndex
from archive.settings import Settings


class Archive:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.media = MediaFolder(settings.data_dir / "media")
        sqlite_file = settings.data_dir / "haystack.db"
        self.database = Database(URL.create("sqlite", database=str(sqlite_file)))

    @cached_property
    def index(self) -> SearchIndex:
        from archive.search.tantivy_index import TantivyIndex

        return TantivyIndex(self.settings.data_dir / "index")

    def prepare(self) -> None:
        """Create the archive, or bring it up to this version."""
        self.settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.media.root.mkdir(mode=0o700, exist_ok=True)
        self.database.migrate()
