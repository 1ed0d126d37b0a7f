from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from app.context import Listing, instant
from archive.lexicon.keys import language_names
from archive.lexicon.reading import Pair
from archive.tables import LexiconDump, OwnPair


class NewPair(BaseModel, validate_by_name=True):
    source: str
    target: str
    source_language: str = Field(alias="from")
    target_language: str = Field(alias="to")


class PairOut(NewPair):
    count: int
    split: int = Field(description="How much of the count is from titles that were split")
    own_id: int | None = Field(description="If an analyst added it")
    via: str | None = Field(
        description="The wiki whose article links to both, if neither to the other"
    )

    @classmethod
    def of(cls, pair: Pair) -> Self:
        return cls.model_validate(pair, from_attributes=True)


class PairsOut(Listing[PairOut]):
    complete: bool = Field(description="False if a pattern matches more than were ranked")


class OwnPairOut(NewPair):
    id: int
    author: str

    @classmethod
    def of(cls, pair: OwnPair) -> Self:
        ends = {
            "source": pair.a_title,
            "from": pair.a_language,
            "target": pair.b_title,
            "to": pair.b_language,
        }
        return cls.model_validate(ends | {"id": pair.id, "author": pair.author})


class Added(BaseModel):
    added: int
    known: int = Field(description="How many were there already")


class DumpOut(BaseModel):
    language: str
    name: str
    date: str
    links: int
    pairs: int
    imported_at: datetime

    @classmethod
    def of(cls, dump: LexiconDump) -> Self:
        named = {
            "language": dump.language,
            "name": language_names().get(dump.language, dump.language),
        }
        return cls(
            **named,
            date=dump.date,
            links=dump.links,
            pairs=dump.pairs,
            imported_at=instant(dump.imported_at),
        )
