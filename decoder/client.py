"""The one way to the models. Importing this loads none of them."""

import asyncio
import contextlib
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Self, TypeVar

import httpx2
import numpy as np
from numpy.typing import NDArray

from decoder.errors import DecoderDiedError, DecoderError, DecoderUnavailableError, NoModelError
from decoder.protocol import (
    ACTIVITY_FRAME_SAMPLES,
    LIVE_RANK,
    NO_MODEL_STATUS,
    SAMPLE_RATE,
    SAMPLES_PER_MS,
    WINDOW_MS,
    Capabilities,
    Message,
    Names,
    Passage,
    PictureLine,
    PictureText,
    Piece,
    Profile,
    SpeechTranslationRequest,
    Texts,
    TextTranslationRequest,
    TranscribeRequest,
    Transcript,
    Translation,
    Vectors,
    Voiceprints,
    VoiceWindows,
    Windows,
    Word,
)

__all__ = [
    "ACTIVITY_FRAME_SAMPLES",
    "LIVE_RANK",
    "SAMPLES_PER_MS",
    "SAMPLE_RATE",
    "WINDOW_MS",
    "Capabilities",
    "DecoderClient",
    "DecoderDiedError",
    "DecoderError",
    "DecoderUnavailableError",
    "Names",
    "NoModelError",
    "Passage",
    "PictureLine",
    "PictureText",
    "Piece",
    "Profile",
    "SpeechTranslationRequest",
    "TextTranslationRequest",
    "TranscribeRequest",
    "Transcript",
    "Translation",
    "Vectors",
    "VoiceWindows",
    "Voiceprints",
    "Word",
]

T = TypeVar("T")
# A window may wait behind every other job's, so only the connection is held to a short limit.
TIMEOUT = httpx2.Timeout(1800, connect=3)
SKIP_DEAD_HOST_S = 10


class DecoderClient:
    """Sends each request to the least busy host. Cancelling a future withdraws its request."""

    def __init__(self, urls: Sequence[str], token: str) -> None:
        self._urls = [url.rstrip("/") for url in urls]
        self._busy: Counter[str] = Counter()
        self._dead_until: dict[str, float] = {}
        self._http = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
            timeout=TIMEOUT,
            limits=httpx2.Limits(max_connections=None),
            # A proxy named in the environment must never see the audio or the token.
            trust_env=False,
        )
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        asyncio.run_coroutine_threadsafe(self._http.aclose(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def capabilities(self) -> Future[Capabilities]:
        return self._submit("/capabilities", None, Capabilities.model_validate_json)

    def speech_activity(self, pcm: bytes) -> Future[NDArray[np.float32]]:
        return self._submit("/speech-activity", pcm, lambda data: np.frombuffer(data, np.float32))

    def prepare_accurate(self) -> Future[bytes]:
        """Fails as unavailable until that profile's models have been fetched, or tried for."""
        return self._submit("/prepare-accurate", b"", bytes)

    def transcribe(self, request: TranscribeRequest) -> Future[Transcript]:
        return self._submit("/transcribe", request, Transcript.model_validate_json)

    def translate_speech(self, request: SpeechTranslationRequest) -> Future[Translation]:
        return self._submit("/translate-speech", request, Translation.model_validate_json)

    def translate_text(self, request: TextTranslationRequest) -> Future[Translation]:
        return self._submit("/translate-text", request, Translation.model_validate_json)

    def voice_windows(self, windows: list[bytes]) -> Future[VoiceWindows]:
        asked = Windows(windows=windows)
        return self._submit("/voice-windows", asked, VoiceWindows.model_validate_json)

    def voiceprints(self, windows: list[bytes]) -> Future[Voiceprints]:
        asked = Windows(windows=windows)
        return self._submit("/voiceprints", asked, Voiceprints.model_validate_json)

    def find_names(self, texts: list[str]) -> Future[Names]:
        return self._submit("/names", Texts(texts=texts), Names.model_validate_json)

    def judge_titles(self, titles: list[str]) -> Future[Names]:
        return self._submit("/titles", Texts(texts=titles), Names.model_validate_json)

    def embed(self, texts: list[str]) -> Future[Vectors]:
        return self._submit("/meaning", Texts(texts=texts), Vectors.model_validate_json)

    def read_picture(self, encoded: bytes) -> Future[PictureText]:
        return self._submit("/picture-text", encoded, PictureText.model_validate_json)

    def _submit(
        self, path: str, body: Message | bytes | None, parse: Callable[[bytes], T]
    ) -> Future[T]:
        content = body.model_dump_json().encode() if isinstance(body, Message) else body

        async def ask() -> T:
            return parse(_checked(await self._send(path, content)))

        return asyncio.run_coroutine_threadsafe(ask(), self._loop)

    async def _send(self, path: str, content: bytes | None) -> httpx2.Response:
        failure: DecoderError = DecoderUnavailableError("No decoder is answering.")
        for url in sorted(self._urls, key=self._reluctance):
            self._busy[url] += 1
            try:
                method = "GET" if content is None else "POST"
                return await self._http.request(method, url + path, content=content)
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                pass
            except httpx2.TransportError:
                failure = DecoderDiedError("The decoder stopped while working on this file.")
            finally:
                self._busy[url] -= 1
            self._dead_until[url] = time.monotonic() + SKIP_DEAD_HOST_S
        raise failure

    def _reluctance(self, url: str) -> tuple[bool, int, float]:
        return self._dead_until.get(url, 0) > time.monotonic(), self._busy[url], random.random()


def _checked(response: httpx2.Response) -> bytes:
    if response.is_success:
        return response.content
    detail = response.reason_phrase
    with contextlib.suppress(ValueError, KeyError):
        detail = str(response.json()["detail"])[:300]
    if response.status_code == NO_MODEL_STATUS:
        raise NoModelError(detail)
    if response.status_code in (401, 502, 503):
        raise DecoderUnavailableError(f"The decoder can't be used: {detail}")
    raise DecoderError(f"The decoder failed: {detail}")
