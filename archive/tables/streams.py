"""Live sources."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from archive.tables.base import Base


class Stream(Base):
    """With no `url`, it is a browser's microphone, which sends its sound at `sample_rate`."""

    __tablename__ = "streams"

    id: Mapped[str] = mapped_column(primary_key=True)
    owner_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    name: Mapped[str]
    url: Mapped[str | None]
    sample_rate: Mapped[int | None]
    language: Mapped[str | None]
    schedule: Mapped[str] = mapped_column(default="")
    timezone: Mapped[str] = mapped_column(default="UTC")
    retention_days: Mapped[float | None]
    is_enabled: Mapped[bool] = mapped_column(default=True)
    created_at: Mapped[float]
    # One recorder at a time holds it, as a worker holds a job.
    lease: Mapped[str | None]
    lease_until: Mapped[float] = mapped_column(default=0)
    # When its sound last arrived; and since then, why no more has.
    heard_at: Mapped[float] = mapped_column(default=0)
    error: Mapped[str | None]
