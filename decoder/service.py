"""The decoder's HTTP interface."""

import asyncio
import hmac
import socket
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TypeVar

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from decoder.activity import SpeechDetector
from decoder.catalog import FOR_WRITING_ONLY, missing_models
from decoder.engines import Engines
from decoder.errors import DecoderError, NoModelError, StillFetchingError
from decoder.heap import keep_freed_memory
from decoder.late_fetch import LateFetch
from decoder.protocol import (
    NO_MODEL_STATUS,
    Capabilities,
    Names,
    PictureText,
    SpeechTranslationRequest,
    Texts,
    TextTranslationRequest,
    TranscribeRequest,
    Transcript,
    Translation,
    Vectors,
    Voiceprints,
    VoiceWindows,
    WindowRequest,
    Windows,
)
from decoder.settings import DecoderSettings
from decoder.shelf import Shelf
from decoder.speech.engine import Ticket
from decoder.speech.profiles import Speech
from decoder.text.engine import TextEngine

Asked = TypeVar("Asked", bound=WindowRequest)
Answer = TypeVar("Answer")
MAX_BODY_BYTES = 32 * 2**20
# Each window waits in a thread of its own for its turn on the network.
MAX_WAITING_WINDOWS = 256


class RequireToken:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._expected = f"Bearer {token}".encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] != "/healthz":
            given = Headers(scope=scope).get("authorization", "").encode()
            if not hmac.compare_digest(given, self._expected):
                refusal = JSONResponse({"detail": "HAYSTACK_DECODER_TOKEN doesn't match."}, 401)
                return await refusal(scope, receive, send)
        return await self._app(scope, receive, send)


def create_service(settings: DecoderSettings, fetch_environment: dict[str, str]) -> FastAPI:
    if settings.decoder_token is None:
        raise DecoderError("Set HAYSTACK_DECODER_TOKEN to a long random secret.")
    shelf = Shelf(settings.idle_minutes * 60)
    speech, detector = Speech(settings, shelf), SpeechDetector()
    text, engines = TextEngine(settings, shelf), Engines(settings, shelf)
    accurate = LateFetch(settings, fetch_environment)
    waiting_room = ThreadPoolExecutor(MAX_WAITING_WINDOWS)

    service = FastAPI(openapi_url=None, max_body_size=MAX_BODY_BYTES)
    service.add_middleware(RequireToken, token=settings.decoder_token.get_secret_value())

    async def in_turn(
        request: Request, work: Callable[[Asked, Ticket], Answer], asked: Asked
    ) -> Answer:
        """Queue a window, and drop it if its client hangs up."""
        ticket = Ticket(asked.rank)

        def attempt() -> Answer:
            try:
                return work(asked, ticket)
            except CancelledError:
                raise HTTPException(408) from None

        hang_up = asyncio.ensure_future(request.receive())
        hang_up.add_done_callback(lambda _: setattr(ticket, "abandoned", True))
        try:
            return await asyncio.wrap_future(waiting_room.submit(attempt))
        finally:
            hang_up.cancel()

    @service.exception_handler(NoModelError)
    def no_model(request: Request, error: NoModelError) -> Response:
        return JSONResponse({"detail": str(error)}, NO_MODEL_STATUS)

    @service.exception_handler(StillFetchingError)
    def still_fetching(request: Request, error: StillFetchingError) -> Response:
        return JSONResponse({"detail": str(error)}, 503)

    @service.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @service.get("/capabilities")
    async def capabilities() -> Capabilities:
        return Capabilities(
            speech_model=speech.balanced.name,
            speech_engine=speech.balanced.engine,
            text_models=text.models,
            missing_models=missing_models(settings),
            for_writing_only=[c for c, name in text.models.items() if name == FOR_WRITING_ONLY],
        )

    @service.post("/prepare-accurate")
    async def prepare_accurate() -> None:
        accurate.require()

    @service.post("/speech-activity")
    async def speech_activity(request: Request) -> Response:
        probabilities = await asyncio.to_thread(detector.probabilities, await request.body())
        return Response(probabilities.tobytes(), media_type="application/octet-stream")

    @service.post("/transcribe")
    async def transcribe(request: Request, asked: TranscribeRequest) -> Transcript:
        if asked.profile == "accurate":
            accurate.require()
        return await in_turn(request, speech.transcribe, asked)

    @service.post("/translate-speech")
    async def translate_speech(request: Request, asked: SpeechTranslationRequest) -> Translation:
        return await in_turn(request, speech.translate, asked)

    @service.post("/translate-text")
    def translate_text(asked: TextTranslationRequest) -> Translation:
        return text.translate(asked)

    @service.post("/voice-windows")
    def voice_windows(asked: Windows) -> VoiceWindows:
        return engines.voices().describe_windows(asked.windows)

    @service.post("/voiceprints")
    def voiceprints(asked: Windows) -> Voiceprints:
        return engines.voices().voiceprints(asked.windows)

    @service.post("/names")
    def names(asked: Texts) -> Names:
        return engines.names().find(asked.texts)

    @service.post("/titles")
    def titles(asked: Texts) -> Names:
        return engines.names().judge_titles(asked.texts)

    @service.post("/meaning")
    def meaning(asked: Texts) -> Vectors:
        return engines.meaning().embed(asked.texts)

    @service.post("/picture-text")
    async def picture_text(request: Request) -> PictureText:
        encoded = await request.body()
        return await asyncio.to_thread(lambda: engines.pictures().read(encoded))

    return service


def run_service(
    settings: DecoderSettings, listener: socket.socket, fetch_environment: dict[str, str]
) -> None:
    keep_freed_memory()
    config = uvicorn.Config(
        create_service(settings, fetch_environment),
        log_level="warning",
        timeout_graceful_shutdown=1,
        timeout_keep_alive=75,
    )
    uvicorn.Server(config).run([listener])
