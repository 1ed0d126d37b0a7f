"""The messages between the decoder and its clients. Times are on the recording's clock."""

from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

SAMPLE_RATE = 16_000
SAMPLES_PER_MS = SAMPLE_RATE // 1000
ACTIVITY_FRAME_SAMPLES = 512
WINDOW_MS = 30_000
NO_MODEL_STATUS = 501
# A window of this rank goes ahead of all others.
LIVE_RANK = -1

Profile = Literal["fast", "balanced", "accurate"]
EnglishKind = Literal["machine", "gist"]
NameKind = Literal["person", "place", "organisation"]


class Message(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Piece(Message):
    """Unbroken audio, as 16-bit mono samples."""

    start_ms: int
    pcm: bytes

    @property
    def end_ms(self) -> int:
        return self.start_ms + len(self.pcm) // 2 // SAMPLES_PER_MS

    def between(self, start_ms: int, end_ms: int) -> "Piece":
        start_ms = max(start_ms, self.start_ms)
        first, last = (max(0, ms - self.start_ms) * SAMPLES_PER_MS * 2 for ms in (start_ms, end_ms))
        return Piece(start_ms=start_ms, pcm=self.pcm[first:last])


class WindowRequest(Message):
    """Up to 30 s of speech, with the silence between its pieces left out."""

    pieces: list[Piece] = Field(min_length=1)
    rank: int = Field(default=0, description="Its place in its job: early ones are served first")
    profile: Profile = "balanced"

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if sum(len(piece.pcm) for piece in self.pieces) > WINDOW_MS * SAMPLES_PER_MS * 2:
            raise ValueError("a window holds at most 30 s")
        return self


class Word(Message):
    text: str = Field(description="With the space before it, in scripts that use spaces")
    start_ms: int
    end_ms: int
    confidence: float


class Passage(Message):
    """Speech in one language that was encoded together."""

    language: str
    spans: list[tuple[int, int]]
    model: str | None = Field(description="None if no model can transcribe the language")
    sentences: list[list[Word]] = []
    encoding: bytes | None = Field(
        default=None, description="Opaque; saves most of a translation's cost"
    )

    @property
    def text(self) -> str:
        return "".join(word.text for sentence in self.sentences for word in sentence).strip()

    def within(self, pieces: list[Piece]) -> list[Piece]:
        """Its own part of the window that it came from."""
        return [
            p.between(a, b) for a, b in self.spans for p in pieces if p.start_ms <= a < p.end_ms
        ]


class TranscribeRequest(WindowRequest):
    language: str | None = None
    heard_ms: dict[str, int] = Field(
        default={}, description="Speech so far in the recording, by language"
    )
    glossary: list[str] = []
    earlier: list[Passage] = Field(default=[], description="For a second pass, the first one's")
    context: dict[str, str] = Field(default={}, description="By language, what was said before")


class Transcript(Message):
    passages: list[Passage]


class SpeechTranslationRequest(WindowRequest):
    language: str
    sentence_spans: list[tuple[int, int]] = Field(min_length=1)
    encoding: bytes | None = None


class TextTranslationRequest(Message):
    language: str
    texts: list[str]


class Translation(Message):
    model: str
    kind: EnglishKind
    texts: list[str | None]


class Texts(Message):
    texts: list[str] = Field(min_length=1)


class Name(Message):
    kind: NameKind
    start: int
    end: int


class Names(Message):
    model: str
    names: list[list[Name]]


class Vectors(Message):
    """Only those of one model can be compared."""

    model: str
    width: int
    data: bytes

    @classmethod
    def of(cls, model: str, rows: NDArray[np.floating]) -> Self:
        return cls(model=model, width=rows.shape[1], data=rows.astype(np.float16).tobytes())

    @property
    def rows(self) -> NDArray[np.float32]:
        return np.frombuffer(self.data, np.float16).reshape(-1, self.width).astype(np.float32)


class Windows(Message):
    windows: list[bytes] = Field(min_length=1, description="Each up to 1.6 s of 16-bit samples")


class VoiceWindows(Message):
    vectors: Vectors
    scales: list[float] = Field(description="How far apart voices are, against clear speech")
    female_logits: list[float]


class Voiceprint(Message):
    vector: Vectors
    rank: int = Field(description="The lowest is the most telling")
    bar: float = Field(description="Two prints match when their cosine passes their bars' product")


class Voiceprints(Message):
    prints: list[Voiceprint]


class PictureLine(Message):
    corners: list[tuple[float, float]] = Field(description="Clockwise from the top left")
    text: str
    confidence: float


class PictureText(Message):
    model: str
    lines: list[PictureLine]


class Capabilities(Message):
    speech_model: str
    speech_engine: str
    missing_models: list[str] = Field(description="First choices that could not be fetched")
    text_models: dict[str, str] = Field(description="By language")
    for_writing_only: list[str] = Field(
        description="Languages whose speech Whisper translates better"
    )
