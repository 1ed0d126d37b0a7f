"""What the web process asks of the decoders."""

import math
import threading
import time
from contextlib import suppress
from functools import cached_property

from archive.errors import OutageError
from archive.search.vectors import Probe, quantised
from archive.settings import Settings, reveal
from decoder.client import Capabilities, DecoderClient, DecoderError

ANSWER_WITHIN_S = 4
# The first query has to wait for the model to load.
EMBED_WITHIN_S = 30
ASK_AGAIN_S, PAGE_WAITS_S = 60, 0.3


class Embedder:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @cached_property
    def _decoder(self) -> DecoderClient:
        return DecoderClient(self._settings.decoder_urls, reveal(self._settings.decoder_token))

    def __call__(self, texts: list[str]) -> Probe:
        """The meaning that the texts share."""
        asked = self._decoder.embed(texts)
        try:
            found = asked.result(EMBED_WITHIN_S)
        except (DecoderError, TimeoutError) as error:
            asked.cancel()
            reason = str(error) or "The decoder is not answering."
            raise OutageError(f"Search by meaning is unavailable. {reason}") from error
        return Probe(found.model, quantised(found.rows.sum(axis=0)))


class MissingModels:
    """The first choices that a decoder lacks. It is asked now and then, and hardly waited for."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._asked_at = settings, -math.inf
        self._known: list[str] = []

    def __call__(self) -> list[str]:
        if time.monotonic() - self._asked_at > ASK_AGAIN_S:
            self._asked_at = time.monotonic()
            (asking := threading.Thread(target=self._ask, daemon=True)).start()
            asking.join(PAGE_WAITS_S)
        return self._known

    def _ask(self) -> None:
        missing = []
        for url in self._settings.decoder_urls:
            with suppress(OutageError):
                missing += ask_capabilities(self._settings, url).missing_models
        self._known = list(dict.fromkeys(missing))


def ask_capabilities(settings: Settings, url: str) -> Capabilities:
    with DecoderClient([url], reveal(settings.decoder_token)) as decoder:
        asked = decoder.capabilities()
        try:
            return asked.result(ANSWER_WITHIN_S)
        except (DecoderError, TimeoutError) as error:
            asked.cancel()
            raise OutageError(str(error) or "It is not answering.") from error
