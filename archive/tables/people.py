"""Users, and what they did."""

from sqlalchemy.orm import Mapped, mapped_column, relationship

from archive.tables.base import NEVER_REUSE_IDS, Base, flag, part_of


class User(Base):
    __tablename__ = "users"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    folded_name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    # None for an account that only scripts use.
    password_hash: Mapped[str | None]
    created_at: Mapped[float]
    is_disabled: Mapped[bool] = flag()


class Credential(Base):
    """An API token, a browser session or the set-up link. Only its digest is kept."""

    __tablename__ = "credentials"

    digest: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    user_id: Mapped[int | None] = part_of("users.id", index=True)
    created_at: Mapped[float]
    expires_at: Mapped[float | None]
    label: Mapped[str] = mapped_column(default="", server_default="")

    user: Mapped[User | None] = relationship()


class AuditEvent(Base):
    """It names things only by id, so it tells nothing of what is in them."""

    __tablename__ = "audit_events"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[float] = mapped_column(index=True)
    user: Mapped[str]
    address: Mapped[str]
    action: Mapped[str]
    detail: Mapped[str]
