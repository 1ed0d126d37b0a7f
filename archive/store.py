"""The archive's three parts, opened from the settings."""

import gc
import time
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from archive.database import Database, sqlite_url, take_turn
from archive.media_folder import MediaFolder
from archive.search.index import SearchIndex
from archive.settings import Settings, reveal
from archive.tables import Milestone

if TYPE_CHECKING:
    from archive.search.solr_core import SolrCore
    from archive.search.vectors import VectorIndex

SQLITE_FILE = "haystack.db"
LEXICON_FILE = "lexicon.db"
INDEX_FOLDER = "index"
# A transcript is a great many small lists, and Python's default has it look for cycles among them
# for a fifth of the time that indexing takes.
OBJECTS_PER_COLLECTION = 50_000


class Archive:
    def __init__(self, settings: Settings) -> None:
        gc.set_threshold(OBJECTS_PER_COLLECTION)
        self.settings = settings
        media_root = settings.media_dir or settings.data_dir / "media"
        self.media = MediaFolder(media_root, settings.min_free_space)
        self.database = Database(
            reveal(settings.database_url) or sqlite_url(settings.data_dir / SQLITE_FILE)
        )

    @cached_property
    def index(self) -> SearchIndex:
        if self.settings.is_full_stack:
            from archive.search.solr_index import SolrIndex

            return SolrIndex(self._solr)
        from archive.search.tantivy_index import TantivyIndex

        return TantivyIndex(self.settings.data_dir / INDEX_FOLDER)

    @cached_property
    def vectors(self) -> "VectorIndex":
        if self.settings.is_full_stack:
            from archive.search.solr_vectors import SolrVectors

            return SolrVectors(self.database, self._solr)
        from archive.search.vector_scan import VectorScan

        return VectorScan(self.database, self.index)

    @cached_property
    def lexicon_database(self) -> Database:
        """SQLite has one writer at a time, and an import must not hold up the jobs."""
        if self.settings.is_full_stack:
            return self.database
        return Database(sqlite_url(self.settings.data_dir / LEXICON_FILE))

    @cached_property
    def _solr(self) -> "SolrCore":
        from archive.search.solr_core import SolrCore

        return SolrCore(reveal(self.settings.solr_url), self.settings.solr_shards)

    def prepare(self) -> None:
        """Create the archive, or bring it up to this version."""
        self.settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.settings.is_full_stack:
            # A data folder that the user made may be open to others.
            with suppress(FileExistsError):
                (self.settings.data_dir / SQLITE_FILE).touch(mode=0o600, exist_ok=False)
        self.database.migrate()
        with self.database.write() as db:
            take_turn(db, "schema")
            # Only once: later, a missing folder is a missing mount.
            if db.get(Milestone, "created") is None:
                self.media.create()
                db.add(Milestone(name="created", at=time.time()))
