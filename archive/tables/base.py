"""What every table shares."""

from typing import Any, ClassVar

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Integer, MetaData, Text, false
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

# SQLite counts up only in a column that is declared as exactly INTEGER.
Number = BigInteger().with_variant(Integer, "sqlite")
# An id must never come back: other rows and processes may still hold it.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(column_0_N_label)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        int: Number,
        float: Double,
        list[str]: JSON,
        list[int]: JSON,
        list[dict[str, Any]]: JSON,
        list[list[Any]]: JSON,
        dict[str, Any]: JSON,
    }


def part_of(column: str, **options: Any) -> Any:
    return mapped_column(ForeignKey(column, ondelete="CASCADE"), **options)


def flag(**options: Any) -> Any:
    return mapped_column(default=False, server_default=false(), **options)


def counter() -> Any:
    return mapped_column(default=0, server_default="0")


class Milestone(Base):
    """When something last happened to the archive as a whole."""

    __tablename__ = "milestones"

    name: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[float]
