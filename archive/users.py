"""Who has an account, and in which role."""

import time
import unicodedata
from collections.abc import Sequence

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from archive.access import ADMINISTRATOR, TEAM, Viewer, personal_key
from archive.database import take_turn
from archive.details import SEPARATOR
from archive.errors import BadInputError, ConflictError, NotFoundError
from archive.tables import Item, User

MIN_PASSWORD_LENGTH = 10
MAX_NAME_LENGTH = 100
ONLY_ME = "me"

_hasher = PasswordHasher()


def fold_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name).replace("\0", "").strip().casefold()


def user_named(db: Session, name: str) -> User | None:
    return db.scalar(select(User).where(User.folded_name == fold_name(name)))


def existing_user(db: Session, user_id: int) -> User:
    user = db.get(User, user_id)
    if user is None:
        raise NotFoundError("There is no such user.")
    return user


def all_users() -> Select[User]:
    return select(User).order_by(User.folded_name)


def administrators() -> Select[User]:
    """Those who can sign in come first."""
    active = select(User).where(User.role == ADMINISTRATOR, ~User.is_disabled)
    return active.order_by(User.password_hash.is_(None), User.id)


def create_user(db: Session, name: str, role: str) -> User:
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise BadInputError(f"A name has 1 to {MAX_NAME_LENGTH} printable characters.")
    take_turn(db, "accounts")
    if user_named(db, name):
        raise ConflictError(f"There is already a user named {name}.")
    user = User(name=name, folded_name=fold_name(name), role=role, created_at=time.time())
    db.add(user)
    db.flush()
    return user


def change_standing(db: Session, user: User, role: str | None, is_disabled: bool | None) -> None:
    take_turn(db, "accounts")
    can_sign_in = administrators().where(User.password_hash.is_not(None))
    had = [db.scalar(each.limit(1)) for each in (administrators(), can_sign_in)]
    user.role = role or user.role
    user.is_disabled = user.is_disabled if is_disabled is None else is_disabled
    has = [db.scalar(each.limit(1)) for each in (administrators(), can_sign_in)]
    if has.count(None) > had.count(None):
        raise ConflictError("That would leave no administrator. Make another one first.")


def hashed(password: str) -> str:
    if len(password) < MIN_PASSWORD_LENGTH:
        raise BadInputError(f"Choose a password of at least {MIN_PASSWORD_LENGTH} characters.")
    return _hasher.hash(password)


def has_password(user: User | None, password: str) -> bool:
    if user is None or user.password_hash is None:
        # As slow as a real check, so that timing doesn't tell which names exist.
        _hasher.hash(password)
        return False
    try:
        return _hasher.verify(user.password_hash, password)
    except VerificationError:
        return False


def reader_keys(db: Session, viewer: Viewer, names: Sequence[str]) -> set[str]:
    """`team`, or people's names, to which the viewer is added; `me` adds nobody else."""
    keys = {personal_key(viewer.id)}
    for text in names:
        for name in [text] if user_named(db, text) else SEPARATOR.split(text):
            if fold_name(name) == TEAM:
                return {TEAM}
            if fold_name(name) not in ("", ONLY_ME):
                if (user := user_named(db, name)) is None:
                    raise BadInputError(f"There is no user named '{name.strip()[:100]}'.")
                keys.add(personal_key(user.id))
    return keys


def reader_names(db: Session, items: Sequence[Item]) -> dict[str, list[str]]:
    """By item."""
    keys = {item.id: [each.reader for each in item.readers] for item in items}
    names = {TEAM: TEAM}
    if any(own != [TEAM] for own in keys.values()):
        names |= {personal_key(user.id): user.name for user in db.scalars(select(User))}
    return {item_id: sorted(names[key] for key in own) for item_id, own in keys.items()}
