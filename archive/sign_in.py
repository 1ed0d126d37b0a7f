"""Checks a password, and slows down whoever keeps guessing."""

import time

from sqlalchemy import select
from sqlalchemy.orm import Session

from archive import audit, users
from archive.accounts import CredentialKind, digest_of, issue
from archive.database import Database, take_turn
from archive.errors import NotAllowedError, TooOftenError
from archive.tables import AuditEvent, User

THROTTLE_S = 15 * 60
# Within that time. The first is low and the others high, so a stranger can't easily lock one out.
FAILURES_BY_BOTH, FAILURES_BY_ADDRESS, FAILURES_BY_NAME = 5, 50, 100


def checked_password(database: Database, name: str, password: str, address: str) -> User:
    """The try is written down as a failure first, so that many at once are all counted."""
    with database.write() as db:
        take_turn(db, "sign-in")
        user = users.user_named(db, name)
        # What was typed may be a password in the wrong box, and is not kept.
        who = user.name if user else f"unknown name {digest_of(users.fold_name(name))[:4]}"
        _check_not_throttled(db, who, address)
        attempt = audit.record(db, who, address, "failed sign-in")
    if not users.has_password(user, password) or user is None:
        raise NotAllowedError("That name and password don't match.")
    if user.is_disabled:
        raise NotAllowedError("This account is disabled. An administrator can enable it.")
    with database.write() as db:
        db.get_one(AuditEvent, attempt.id).action = "sign-in"
    return user


def start_session(database: Database, name: str, password: str, address: str) -> str:
    user = checked_password(database, name, password, address)
    with database.write() as db:
        return issue(db, CredentialKind.SESSION, user.id)


def _check_not_throttled(db: Session, who: str, address: str) -> None:
    recent = select(AuditEvent.user, AuditEvent.address, AuditEvent.action).where(
        AuditEvent.at > time.time() - THROTTLE_S,
        AuditEvent.action.in_(("failed sign-in", "sign-in", "new password")),
    )
    by_both = by_address = by_name = 0
    for user, origin, action in db.execute(recent.order_by(AuditEvent.id)):
        is_theirs, is_from_here = user == who, origin == address
        if action == "failed sign-in":
            by_both += is_theirs and is_from_here
            by_address += is_from_here
            by_name += is_theirs
        elif is_theirs and action == "new password":
            by_both = by_name = 0
        elif is_theirs and is_from_here:
            by_both = 0
    over = by_both - FAILURES_BY_BOTH, by_address - FAILURES_BY_ADDRESS, by_name - FAILURES_BY_NAME
    if max(over) >= 0:
        raise TooOftenError("There were too many wrong passwords. Try again in 15 minutes.")
