"""`python -m migrations.new MESSAGE` drafts the migration that the tables' changes call for."""

import sys
import tempfile
from pathlib import Path

from alembic import command
from alembic.config import Config

from archive.database import Database, sqlite_url


def draft_migration(message: str, scratch: str) -> None:
    folder, database = Path(__file__).parent, Database(sqlite_url(Path(scratch, "schema.db")))
    database.migrate()
    config = Config()
    config.set_main_option("script_location", str(folder))
    number = len(list(folder.glob("versions/[0-9]*.py"))) + 1
    with database.schema_connection() as connection:
        config.attributes["connection"] = connection
        command.revision(config, message, autogenerate=True, rev_id=f"{number:04}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        draft_migration(sys.argv[1], temporary)
