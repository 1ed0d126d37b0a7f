import pytest

from archive import accounts, audit, users
from archive.accounts import CredentialKind, viewer_for
from archive.errors import ConflictError, NotAllowedError, TooOftenError
from archive.sign_in import start_session


@pytest.fixture
def password(archive, ana):
    with archive.database.write() as db:
        return accounts.recover(db, "ANA", as_administrator=True)


def test_guessing_is_throttled_without_locking_the_user_out_elsewhere(archive, password):
    for name in ("ana", "my secret typed here"):
        for _ in range(5):
            with pytest.raises(NotAllowedError):
                start_session(archive.database, name, "guess", "10.0.0.9")
        with pytest.raises(TooOftenError):
            start_session(archive.database, name, password, "10.0.0.9")
    session = start_session(archive.database, "ana", password, "10.0.0.1")
    with archive.database.write() as db:
        logged = [event.user for event in db.scalars(audit.events("", "failed sign-in", ""))]
        fresh = accounts.recover(db, "ana", as_administrator=False)
    assert (len(logged), "secret" in str(logged)) == (10, False)
    assert viewer_for(archive.database, CredentialKind.SESSION, session) is None
    assert start_session(archive.database, "ana", fresh, "10.0.0.9")


@pytest.mark.parametrize("change", [("analyst", None), (None, True)])
def test_the_last_administrator_who_can_sign_in_stays_one(archive, ana, password, change):
    with pytest.raises(ConflictError, match="no administrator"), archive.database.write() as db:
        accounts.create_api_token(db, "script")
        users.change_standing(db, users.existing_user(db, ana.id), *change)
