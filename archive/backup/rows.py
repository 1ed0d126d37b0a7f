"""Copies the archive's rows from one database to another, of either kind."""

from sqlalchemy import ColumnElement, Table, delete, insert, select, true
from sqlalchemy.orm import Session

from archive.accounts import CredentialKind
from archive.database import advance_counter
from archive.tables import (
    Base,
    Credential,
    Delivery,
    Draft,
    LexiconDump,
    Milestone,
    OutboxEntry,
    Removal,
    StoredTermMap,
    Upload,
)

BATCH_ROWS = 2000
# These are derived, or belong to one installation rather than to the archive.
LEFT_OUT = {
    each.__tablename__
    for each in (
        Delivery,
        Draft,
        LexiconDump,
        Milestone,
        OutboxEntry,
        Removal,
        StoredTermMap,
        Upload,
    )
}


def copy_rows(source: Session, target: Session) -> None:
    """Replace what the target has."""
    tables = [table for table in Base.metadata.sorted_tables if table.name not in LEFT_OUT]
    for table in reversed(tables):
        target.execute(delete(table).where(_is_of_the_archive(table)))
    for table in tables:
        wanted = select(table).where(_is_of_the_archive(table))
        rows = source.execute(wanted.execution_options(yield_per=BATCH_ROWS))
        for batch in rows.mappings().partitions():
            target.execute(insert(table), [dict(row) for row in batch])
        advance_counter(target, table)


def _is_of_the_archive(table: Table) -> ColumnElement[bool]:
    """A running server's own token is of its installation too."""
    return Credential.kind != CredentialKind.LOCAL if table is Credential.__table__ else true()
