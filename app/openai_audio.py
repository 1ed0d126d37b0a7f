"""The audio routes of OpenAI's API, so that its clients can use Haystack. Nothing is stored."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response, UploadFile
from fastapi.responses import JSONResponse, PlainTextResponse

from app.context import Services, ServicesDep
from app.exports.cues import as_srt, as_vtt, cues_of
from app.uploads.api import as_media
from archive.errors import BadInputError
from archive.languages import ENGLISH, chosen_language, language_name
from archive.tables import Segment
from workers.media.probe import probe
from workers.speech.unstored import sentences_of
from workers.text.sentences import join_lines

router = APIRouter(prefix="/v1/audio", tags=["OpenAI's audio API"])
Shape = Literal["json", "text", "srt", "vtt", "verbose_json"]
Model = Annotated[str, Form(description="Any name: Haystack's own speech model answers")]
Granularities = Annotated[
    list[Literal["word", "segment"]] | None, Form(alias="timestamp_granularities[]")
]


@router.post("/transcriptions")
def transcribe(
    services: ServicesDep,
    file: list[UploadFile],
    model: Model = "",
    language: Annotated[str, Form()] = "",
    response_format: Annotated[Shape, Form()] = "json",
    granularities: Granularities = None,
    stream: Annotated[bool, Form()] = False,
) -> Response:
    """What was said, in its own language. `prompt` and `temperature` are ignored."""
    if stream:
        raise BadInputError("Replies are not streamed. Leave out `stream`.")
    sentences, duration = _hear(services, file, chosen_language(language), False)
    words = [
        {"word": each.text[a:b], "start": start / 1000, "end": end / 1000}
        for each in sentences
        for a, b, start, end, _ in each.words
    ]
    timed = {"words": words} if "word" in (granularities or ()) else {}
    return _reply(sentences, response_format, task="transcribe", duration=duration, **timed)


@router.post("/translations")
def translate(
    services: ServicesDep,
    file: list[UploadFile],
    model: Model = "",
    response_format: Annotated[Shape, Form()] = "json",
) -> Response:
    """What was said, in machine-made English."""
    sentences, duration = _hear(services, file, None, True)
    for each in sentences:
        each.text, each.words, each.language = each.in_english, [], ENGLISH
    return _reply(
        [s for s in sentences if s.text], response_format, task="translate", duration=duration
    )


def _hear(
    services: Services, files: list[UploadFile], language: str | None, with_english: bool
) -> tuple[list[Segment], float]:
    with as_media(services, files) as media:
        info = probe(media, services.archive.settings.max_duration_hours)
        found = sentences_of(services.archive, media, info, language, with_english)
    return sorted(found, key=lambda each: each.start_ms or 0), info.duration_ms / 1000


def _reply(sentences: list[Segment], shape: Shape, **verbose: Any) -> Response:
    text = join_lines([each.text for each in sentences])
    if shape in ("srt", "vtt"):
        return PlainTextResponse(
            (as_srt if shape == "srt" else as_vtt)(cues_of(sentences, "original"))
        )
    if shape != "verbose_json":
        return JSONResponse({"text": text}) if shape == "json" else PlainTextResponse(f"{text}\n")
    languages = [each.language for each in sentences] or [ENGLISH]
    segments = [
        {"id": n, "start": (s.start_ms or 0) / 1000, "end": (s.end_ms or 0) / 1000, "text": s.text}
        for n, s in enumerate(sentences)
    ]
    language = language_name(max(languages, key=languages.count)).lower()
    return JSONResponse({"text": text, "language": language, "segments": segments, **verbose})
