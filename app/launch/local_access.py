"""Lets commands on this machine reach the running server with no configuration."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy.exc import OperationalError

from archive import accounts
from archive.settings import LOCAL_ACCESS_FILE
from archive.store import Archive


@contextmanager
def offering_local_access(archive: Archive, url: str) -> Iterator[None]:
    """The token gives nothing to whoever can read it that the data folder doesn't give already."""
    file = archive.settings.data_dir / LOCAL_ACCESS_FILE
    with archive.database.write() as db:
        # A server that was killed has left its own.
        with suppress(OSError, ValueError):
            accounts.revoke(db, json.loads(file.read_text())["token"])
        token = accounts.issue(db, accounts.CredentialKind.LOCAL, None)
    file.unlink(missing_ok=True)
    file.touch(mode=0o600)
    file.write_text(json.dumps({"url": url, "token": token}))
    try:
        yield
    finally:
        file.unlink(missing_ok=True)
        with suppress(OperationalError), archive.database.write() as db:
            accounts.revoke(db, token)
