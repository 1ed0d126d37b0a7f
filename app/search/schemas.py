from typing import Self

from pydantic import BaseModel, Field

from app.context import API, Listing
from app.items.schemas import ENGLISH_KINDS, seconds
from archive.search.coverage import Coverage
from archive.search.hits import Hit, Moment


class MomentOut(BaseModel):
    start: float | None = Field(description="Null in a document, a title or another detail")
    field: str
    snippet: str = Field(description="Plain text")
    highlights: list[tuple[int, int]] = Field(description="Ranges of the snippet's code points")
    page: int | None = None
    segment_id: int | None = None
    badge: str | None = Field(
        None, description="spoken, translated, written, on screen, subtitle, note"
    )
    language: str | None = Field(None, description="Of the original")
    english: str | None = Field(None, description="The sentence's translation")
    english_kind: str | None = Field(None, description=ENGLISH_KINDS)
    english_stale: bool = False
    speaker: str | None = None
    similarity: float | None = Field(None, description="For a match by meaning: a cosine")
    weak: bool = Field(False, description="So faint a likeness that it may be unrelated")
    keyframe_url: str | None = None

    @classmethod
    def of(cls, hit: Hit, moment: Moment) -> Self:
        field, text, highlights, start_ms, sentence, _, similarity = moment
        if sentence is None:
            return cls.model_validate(
                {"start": None, "field": field, "snippet": text, "highlights": highlights}
            )
        frame = f"{API}/items/{hit.item_id}/keyframes/{start_ms}" if hit.kind == "video" else None
        return cls(
            start=seconds(start_ms),
            field=field,
            snippet=text,
            highlights=highlights,
            page=sentence.page,
            segment_id=sentence.id,
            badge=moment.badge,
            language=sentence.language,
            english=sentence.english,
            english_kind=sentence.english_status,
            english_stale=sentence.is_stale,
            speaker=sentence.speaker,
            similarity=similarity and round(similarity, 3),
            weak=moment.is_weak,
            keyframe_url=frame,
        )


class HitOut(BaseModel):
    item_id: str
    title: str
    kind: str
    duration: float | None
    recorded: str | None
    matched_by: list[str] = Field(description="words, meaning or both")
    scattered: bool = Field(description="The words are all in the item, but in no one passage")
    moments: list[MomentOut]
    moments_total: int = Field(description="How many the item has at a time or on a page")

    @classmethod
    def of(cls, hit: Hit) -> Self:
        return cls(
            item_id=hit.item_id,
            title=hit.title,
            kind=hit.kind,
            duration=None if hit.kind == "document" else hit.duration_ms / 1000,
            recorded=hit.recorded,
            matched_by=hit.matched_by,
            scattered=hit.is_scattered,
            moments=[MomentOut.of(hit, moment) for moment in hit.moments],
            moments_total=hit.moments_total,
        )


class FacetValue(BaseModel):
    value: str
    count: int


class TranslationOut(BaseModel):
    typed: str
    title: str
    language: str
    used: bool = Field(description="False once it is named in `without`")


class SearchOut(Listing[HitOut]):
    facets: dict[str, list[FacetValue]]
    histogram: list[FacetValue] = Field(description="Hits by the month, or day, recorded")
    coverage: Coverage
    undated_hidden: int | None = Field(
        description="Left out by a date condition for having no date"
    )
    did_you_mean: str | None
    translations: list[TranslationOut] = Field(description="What the lexicon added to the query")
    as_of: int = Field(description="Send it with later pages, so that new items don't shift them")


class Queries(BaseModel):
    queries: list[str] = Field(max_length=1000)


class AnswerOut(Listing[HitOut]):
    query: str
    error: str | None


class AnswersOut(Listing[AnswerOut]):
    coverage: Coverage
