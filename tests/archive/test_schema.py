from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from archive.tables import Base


def test_the_migrations_build_exactly_the_tables(archive):
    with archive.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
