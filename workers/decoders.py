"""Asks one decoder what it offers."""

from archive.errors import OutageError
from archive.settings import Settings, reveal
from decoder.client import Capabilities, DecoderClient, DecoderError

ANSWER_WITHIN_S = 4


def ask_capabilities(settings: Settings, url: str) -> Capabilities:
    with DecoderClient([url], reveal(settings.decoder_token)) as decoder:
        asked = decoder.capabilities()
        try:
            return asked.result(ANSWER_WITHIN_S)
        except (DecoderError, TimeoutError) as error:
            asked.cancel()
            raise OutageError(str(error) or "It is not answering.") from error
