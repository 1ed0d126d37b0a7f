"""The secrets that stand for users: passwords, sessions, tokens and the set-up link."""

import hashlib
import secrets
import time
from enum import StrEnum

from sqlalchemy import Select, bindparam, delete, exists, select
from sqlalchemy.orm import Session

from archive import audit, users
from archive.access import ADMINISTRATOR, Viewer
from archive.database import Database, take_turn
from archive.errors import ConflictError, NotAllowedError, NotFoundError
from archive.tables import Credential, User
from archive.typed_text import limited

SESSION_S = 30 * 86_400
SPENT_LINK = "This set-up link is no longer valid. Use the one that Haystack printed last."
TOKEN_ID_LENGTH = 16


class CredentialKind(StrEnum):
    API = "api"
    SESSION = "session"
    SETUP = "setup"
    # A running server's own, for commands on its machine. It stands for the first administrator.
    LOCAL = "local"


# Built once, as every request runs it.
_HOLDER = (
    select(Credential.kind, Credential.expires_at, User.id, User.name, User.role, User.is_disabled)
    .outerjoin(User)
    .where(Credential.digest == bindparam("digest"))
)


def viewer_for(database: Database, kind: CredentialKind, secret: str) -> Viewer | None:
    with database.engine.connect() as connection:
        found = connection.execute(_HOLDER, {"digest": digest_of(secret)}).first()
    if found is None or (found.expires_at and found.expires_at <= time.time()):
        return None
    if (kind, found.kind) == (CredentialKind.API, CredentialKind.LOCAL):
        return _first_administrator(database)
    is_valid = found.kind == kind and not found.is_disabled
    return Viewer(found.id, found.name, found.role) if is_valid else None


def _first_administrator(database: Database) -> Viewer:
    with database.read() as db:
        user = db.scalar(users.administrators().limit(1))
    if user is None:
        with database.write() as db:
            user = _administrator(db, "command line")
    return Viewer(user.id, user.name, user.role)


def create_api_token(db: Session, name: str) -> str:
    """A token for the administrator `name`, who is created without a password if need be."""
    user = _administrator(db, name)
    audit.record(db, user.name, "the command line", "change", "haystack token create")
    return issue(db, CredentialKind.API, user.id, "From the command line")


def issue(db: Session, kind: CredentialKind, user_id: int | None, label: str = "") -> str:
    secret, now = f"hs_{secrets.token_urlsafe(32)}", time.time()
    db.add(
        Credential(
            digest=digest_of(secret),
            kind=kind,
            user_id=user_id,
            label=limited("label", label),
            created_at=now,
            expires_at=now + SESSION_S if kind == CredentialKind.SESSION else None,
        )
    )
    return secret


def credential_of(db: Session, secret: str) -> Credential | None:
    return db.get(Credential, digest_of(secret))


def tokens_open_to(viewer: Viewer) -> Select[Credential]:
    """An administrator can revoke anyone's."""
    tokens = select(Credential).filter_by(kind=CredentialKind.API).order_by(Credential.created_at)
    return tokens if viewer.is_administrator else tokens.filter_by(user_id=viewer.id)


def token_id(token: Credential) -> str:
    return token.digest[:TOKEN_ID_LENGTH]


def revoke_token(db: Session, viewer: Viewer, wanted_id: str) -> None:
    for token in db.scalars(tokens_open_to(viewer)):
        if token_id(token) == wanted_id:
            return db.delete(token)
    raise NotFoundError("There is no such token.")


def revoke(db: Session, secret: str) -> None:
    db.execute(delete(Credential).where(Credential.digest == digest_of(secret)))


def forget_expired(db: Session) -> None:
    db.execute(delete(Credential).where(Credential.expires_at < time.time()))


def needs_setup(db: Session) -> bool:
    return not db.scalar(select(exists().where(User.password_hash.is_not(None))))


def new_setup_secret(db: Session) -> str | None:
    """While nobody can sign in, a secret that creates the administrator once."""
    db.execute(delete(Credential).where(Credential.kind == CredentialKind.SETUP))
    return issue(db, CredentialKind.SETUP, None) if needs_setup(db) else None


def check_setup_secret(db: Session, secret: str) -> Credential:
    credential = credential_of(db, secret)
    if credential is None or credential.kind != CredentialKind.SETUP:
        raise NotAllowedError(SPENT_LINK)
    return credential


def finish_setup(db: Session, secret: str, name: str, password: str, address: str) -> str:
    """Create the first administrator, and return a session for them."""
    take_turn(db, "accounts")
    db.delete(check_setup_secret(db, secret))
    user = _administrator(db, name)
    user.password_hash = users.hashed(password)
    audit.record(db, user.name, address, "sign-in", "With the set-up link")
    return issue(db, CredentialKind.SESSION, user.id)


def set_password(db: Session, user: User, password: str, address: str, session: str = "") -> None:
    """Signs the user out everywhere but in that session, and forgives their failed sign-ins."""
    user.password_hash = users.hashed(password)
    others = Credential.kind == CredentialKind.SESSION, Credential.digest != digest_of(session)
    db.execute(delete(Credential).where(Credential.user_id == user.id, *others))
    audit.record(db, user.name, address, "new password")


def recover(db: Session, name: str, as_administrator: bool) -> str:
    """For whoever can open the archive itself. Return the user's new password."""
    if (user := users.user_named(db, name)) is None:
        known = ", ".join(each.name for each in db.scalars(users.all_users().limit(50)))
        raise NotFoundError(f"There is no user named {name}. There are: {known or 'none'}.")
    users.change_standing(db, user, ADMINISTRATOR if as_administrator else None, False)
    set_password(db, user, password := secrets.token_urlsafe(12), "the command line")
    return password


def _administrator(db: Session, name: str) -> User:
    take_turn(db, "accounts")
    user = users.user_named(db, name) or users.create_user(db, name, ADMINISTRATOR)
    if user.role != ADMINISTRATOR or user.is_disabled:
        raise ConflictError(f"{user.name} is not an active administrator.")
    return user


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
