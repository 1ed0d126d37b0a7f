"""What the web process asks of the decoders."""

from functools import cached_property

from archive.errors import OutageError
from archive.search.vectors import Probe, quantised
from archive.settings import Settings, reveal
from decoder.client import Capabilities, DecoderClient, DecoderError

ANSWER_WITHIN_S = 4
# The first query has to wait for the model to load.
EMBED_WITHIN_S = 30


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


def ask_capabilities(settings: Settings, url: str) -> Capabilities:
    with DecoderClient([url], reveal(settings.decoder_token)) as decoder:
        asked = decoder.capabilities()
        try:
            return asked.result(ANSWER_WITHIN_S)
        except (DecoderError, TimeoutError) as error:
            asked.cancel()
            raise OutageError(str(error) or "It is not answering.") from error
