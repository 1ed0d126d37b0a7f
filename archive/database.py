"""Connections and transactions."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic_core import from_json
from sqlalchemy import URL, Connection, Double, Table, create_engine, event, func, make_url, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import Session, sessionmaker
from sqlalchemy.sql.expression import FunctionElement

from archive.errors import HaystackError

BUSY_TIMEOUT_S = 30
POSTGRESQL_DISK_FULL = "53100"
# Beyond the pool's five: one for each of the web server's threads. None of those holds two.
EXTRA_CONNECTIONS = 40


class Clock(FunctionElement[float]):
    """The database's time. Leases go by it, because workers' clocks may disagree."""

    type = Double()
    inherit_cache = True


@compiles(Clock, "sqlite")
def _sqlite_clock(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Clock, "postgresql")
def _postgresql_clock(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


def sqlite_url(file: Path) -> URL:
    return URL.create("sqlite", database=str(file))


class Database:
    def __init__(self, url: str | URL) -> None:
        url = make_url(url)
        options: dict[str, Any] = {"hide_parameters": True, "json_deserializer": from_json}
        if url.get_backend_name() == "sqlite":
            self.engine = create_engine(url, max_overflow=-1, **options)
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite)
            reader = self.engine
        else:
            self.engine = create_engine(
                url.set(drivername="postgresql+psycopg"),
                max_overflow=EXTRA_CONNECTIONS,
                pool_pre_ping=True,
                connect_args={"connect_timeout": 5},
                **options,
            )
            # As under SQLite, a reader sees one state of the archive throughout.
            reader = self.engine.execution_options(isolation_level="REPEATABLE READ")
        self._writer = self.engine.execution_options(writes=True)
        self.read = sessionmaker(reader)
        self.write = sessionmaker(self._writer, expire_on_commit=False).begin

    @contextmanager
    def schema_connection(self) -> Iterator[Connection]:
        with self._writer.begin() as connection:
            take_turn(connection, "schema")
            yield connection

    def migrate(self) -> None:
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config()
        config.set_main_option("script_location", str(files("migrations")).replace("%", "%%"))
        with self.schema_connection() as connection:
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise HaystackError(
                    f"This data was written by a newer Haystack, which it needs. {error}"
                ) from error


def is_disk_full(error: OperationalError) -> bool:
    is_sqlites = getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
    return is_sqlites or getattr(error.orig, "sqlstate", None) == POSTGRESQL_DISK_FULL


def database_trouble(error: OperationalError) -> str:
    if is_disk_full(error):
        return "The database's disk is full."
    return "The database is not answering."


def _is_postgresql(db: Session | Connection) -> bool:
    return (db if isinstance(db, Connection) else db.get_bind()).dialect.name == "postgresql"


def take_turn(db: Session | Connection, name: str) -> None:
    """Hold a named lock until the transaction ends. SQLite's one writer has them all already."""
    if _is_postgresql(db):
        db.execute(select(func.pg_advisory_xact_lock(zlib.crc32(name.encode()))))


def advance_counter(db: Session | Connection, table: Table) -> None:
    """Past rows that were inserted with their ids. SQLite does so by itself."""
    counter = table.autoincrement_column
    if counter is not None and _is_postgresql(db):
        sequence = func.pg_get_serial_sequence(table.name, counter.name)
        db.execute(select(func.setval(sequence, func.coalesce(func.max(counter), 0) + 1)))


def bulk_insert(
    connection: Connection, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Each database's own quickest way in. The names must be the program's own."""
    names = ", ".join(f'"{name}"' for name in columns)
    cursor: Any = connection.connection.cursor()
    if connection.dialect.name == "sqlite":
        marks = ", ".join("?" * len(columns))
        cursor.executemany(f"INSERT INTO {table} ({names}) VALUES ({marks})", rows)  # noqa: S608
        return
    with cursor.copy(f"COPY {table} ({names}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    connection.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_S * 1000}")
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA foreign_keys = ON")
    # A deleted item's words must not stay readable in the file.
    connection.execute("PRAGMA secure_delete = ON")


def _begin_sqlite(connection: Connection) -> None:
    # A reader that turns writer fails at once if another has committed, so writers lock first.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
