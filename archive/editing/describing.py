"""Changes to an item's title and other details."""

from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from archive.access import Viewer
from archive.dates import recorded_date
from archive.details import clean_extra, clean_keywords
from archive.editing.history import change
from archive.sharing import share
from archive.tables import Item
from archive.typed_text import limited, required


class DetailsChange(BaseModel, extra="forbid"):
    """What is left out stays as it is, and an empty text clears."""

    title: str | None = None
    source: str | None = Field(None, description="Replaces all its sources")
    recorded: str | None = None
    keywords: list[str] | None = None
    add_keywords: list[str] = []
    remove_keywords: list[str] = []
    extra: dict[str, str] = Field({}, description="Other details, by name")
    readers: list[str] | None = Field(None, max_length=1000, description="team, me, or names")


def describe(db: Session, viewer: Viewer, item: Item, asked: DetailsChange) -> None:
    """The caller holds the voices' lock, and then the item's."""
    unwanted = {word.casefold() for word in clean_keywords(asked.remove_keywords)}
    kept = item.keywords if asked.keywords is None else asked.keywords
    values: dict[str, Any] = {"extra": clean_extra(item.extra | asked.extra)} if asked.extra else {}
    if asked.keywords is not None or asked.add_keywords or unwanted:
        words = clean_keywords([*kept, *asked.add_keywords])
        values["keywords"] = [word for word in words if word.casefold() not in unwanted]
    if asked.title is not None:
        values["title"] = required("title", asked.title)
    if asked.source is not None:
        values["sources"] = list(filter(None, [limited("source", asked.source)]))
    if asked.recorded is not None:
        values["recorded"] = recorded_date(asked.recorded)
    change(db, viewer, item, item, **values)
    if asked.readers is not None:
        share(db, viewer, item, asked.readers)
