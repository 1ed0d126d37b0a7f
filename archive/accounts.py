"""Users, and the secrets that stand for them."""

import hashlib
import secrets
import time
import unicodedata
from enum import StrEnum

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import delete, exists, or_, select
from sqlalchemy.orm import Session

from archive.access import ADMINISTRATOR, Viewer
from archive.database import Database, take_turn
from archive.errors import BadInputError, ConflictError, NotAllowedError
from archive.tables import Credential, User

SESSION_S = 30 * 86_400
MIN_PASSWORD_LENGTH = 10
MAX_NAME_LENGTH = 100
SPENT_LINK = "This set-up link is no longer valid. Use the one that Haystack printed last."

_hasher = PasswordHasher()


class CredentialKind(StrEnum):
    API = "api"
    SESSION = "session"
    SETUP = "setup"


def viewer_for(db: Session, kind: CredentialKind, secret: str) -> Viewer | None:
    user = db.scalar(
        select(User)
        .join(Credential)
        .where(Credential.digest == _digest(secret), Credential.kind == kind)
        .where(or_(Credential.expires_at.is_(None), Credential.expires_at > time.time()))
    )
    return Viewer(user.id, user.name, user.role) if user else None


def create_api_token(db: Session, name: str) -> str:
    """A token for the administrator `name`, who is created without a password if need be."""
    return _issue(db, CredentialKind.API, _administrator(db, name))


def needs_setup(db: Session) -> bool:
    return not db.scalar(select(exists().where(User.password_hash.is_not(None))))


def new_setup_secret(db: Session) -> str | None:
    """While nobody can sign in, a secret that creates the administrator once."""
    db.execute(delete(Credential).where(Credential.kind == CredentialKind.SETUP))
    return _issue(db, CredentialKind.SETUP, None) if needs_setup(db) else None


def check_setup_secret(db: Session, secret: str) -> Credential:
    credential = db.get(Credential, _digest(secret))
    if credential is None or credential.kind != CredentialKind.SETUP:
        raise NotAllowedError(SPENT_LINK)
    return credential


def finish_setup(db: Session, secret: str, name: str, password: str) -> str:
    """Create the first administrator, and return a session for them."""
    take_turn(db, "accounts")
    db.delete(check_setup_secret(db, secret))
    if len(password) < MIN_PASSWORD_LENGTH:
        raise BadInputError(f"Choose a password of at least {MIN_PASSWORD_LENGTH} characters.")
    user = _administrator(db, name)
    user.password_hash = _hasher.hash(password)
    return _issue(db, CredentialKind.SESSION, user)


def sign_in(database: Database, name: str, password: str) -> str:
    with database.read() as db:
        user = db.scalar(select(User).where(User.folded_name == _fold(name)))
    if not _matches(user.password_hash if user else None, password):
        raise NotAllowedError("That name and password don't match.")
    with database.write() as db:
        return _issue(db, CredentialKind.SESSION, user)


def sign_out(db: Session, secret: str) -> None:
    db.execute(delete(Credential).where(Credential.digest == _digest(secret)))


def forget_expired(db: Session) -> None:
    db.execute(delete(Credential).where(Credential.expires_at < time.time()))


def _matches(password_hash: str | None, password: str) -> bool:
    if password_hash is None:
        # As slow as a real check, so that timing doesn't tell which names exist.
        _hasher.hash(password)
        return False
    try:
        return _hasher.verify(password_hash, password)
    except VerificationError:
        return False


def _administrator(db: Session, name: str) -> User:
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise BadInputError(f"A name has 1 to {MAX_NAME_LENGTH} printable characters.")
    take_turn(db, "accounts")
    user = db.scalar(select(User).where(User.folded_name == _fold(name)))
    if user is None:
        user = User(name=name, folded_name=_fold(name), role=ADMINISTRATOR, created_at=time.time())
        db.add(user)
        db.flush()
    if user.role != ADMINISTRATOR:
        raise ConflictError(f"{user.name} is not an administrator.")
    return user


def _issue(db: Session, kind: CredentialKind, user: User | None) -> str:
    secret, now = f"hs_{secrets.token_urlsafe(32)}", time.time()
    db.add(
        Credential(
            digest=_digest(secret),
            kind=kind,
            user_id=user.id if user else None,
            created_at=now,
            expires_at=now + SESSION_S if kind == CredentialKind.SESSION else None,
        )
    )
    return secret


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).replace("\0", "").strip().casefold()
