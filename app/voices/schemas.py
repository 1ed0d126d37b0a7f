from typing import Literal, Self

from pydantic import BaseModel, Field

from app.context import Id
from archive.tables import Speaker

Gender = Literal["female", "male", "unknown"]


class SpeakerOut(BaseModel):
    item_id: str
    number: int
    label: str
    shown_as: str = Field(description="Such as Speaker 2, possibly Ana, or Ana")
    voice_id: int | None
    voice: str | None
    confirmed: bool
    confidence: float | None = Field(
        description="Of a suggestion, from 0.5 to 1; not a probability"
    )
    gender: str
    gender_is_estimate: bool
    seconds: float
    turns: list[tuple[float, float]]
    model: str
    version: int

    @classmethod
    def of(cls, speaker: Speaker) -> Self:
        return cls(
            item_id=speaker.item_id,
            number=speaker.number,
            label=speaker.label,
            shown_as=speaker.shown_name,
            voice_id=speaker.voice_id,
            voice=speaker.voice.name if speaker.voice else None,
            confirmed=speaker.is_confirmed,
            confidence=speaker.confidence,
            gender=speaker.gender,
            gender_is_estimate=speaker.corrected_gender is None,
            seconds=speaker.speech_ms / 1000,
            turns=[(start / 1000, end / 1000) for start, end in speaker.turns],
            model=speaker.model,
            version=speaker.version,
        )


class SpeakerChange(BaseModel, extra="forbid"):
    name: str | None = Field(None, description="Names the voice, or confirms a suggested name")
    gender: Gender | None = None
    version: Id | None = Field(None, description="If given, a change since then is a 409")


class VoiceOut(BaseModel):
    id: int
    name: str
    confirmed: int = Field(description="Appearances that someone has confirmed")
    suggested: int


class Renaming(BaseModel):
    name: str


class Merging(BaseModel):
    into: int = Field(ge=0, lt=2**63, description="The id of the voice that remains")
