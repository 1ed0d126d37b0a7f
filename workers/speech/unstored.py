"""A recording's sentences, for a caller who waits. Nothing is kept."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing
from itertools import chain

from archive.errors import BadInputError, OutageError
from archive.languages import ENGLISH, language_name
from archive.media_info import MediaInfo
from archive.settings import Settings, reveal
from archive.tables import Segment
from decoder import client
from workers.media.sound import Blocks, find_parties, sound_blocks
from workers.media.tools import MediaFile
from workers.speech.packing import speech_windows
from workers.speech.pipeline import WINDOWS_PER_DECODER
from workers.speech.saving import spoken_segment
from workers.stages.translate import ask_for_english, speech_text_models


def sentences_of(
    settings: Settings, file: MediaFile, info: MediaInfo, language: str | None, with_english: bool
) -> list[Segment]:
    if not info.audio:
        raise BadInputError("The file has no sound.")
    with client.DecoderClient(settings.decoder_urls, reveal(settings.decoder_token)) as decoder:
        try:
            return _sentences(decoder, file, info, language, with_english)
        except client.NoModelError as error:
            raise BadInputError(str(error)) from error
        except client.DecoderError as error:
            raise OutageError(str(error)) from error


def _sentences(
    decoder: client.DecoderClient,
    file: MediaFile,
    info: MediaInfo,
    language: str | None,
    with_english: bool,
) -> list[Segment]:
    found, asked = [], []
    text_models = speech_text_models(decoder.capabilities().result())
    info.party_levels = find_parties(file, info)
    heard = (
        _transcripts(decoder, sound_blocks(file, info, c), language) for c in info.speech_channels
    )
    for pieces, transcript in chain.from_iterable(heard):
        for passage in transcript.passages:
            if not passage.model:
                raise BadInputError(
                    f"No model here can transcribe {language_name(passage.language)}."
                )
            said = [spoken_segment("", words, passage) for words in passage.sentences]
            found += said
            if with_english and said and passage.language != ENGLISH:
                sound = None if passage.language in text_models else passage.within(pieces)
                asked.append(
                    (said, ask_for_english(decoder, said, sound, encoding=passage.encoding))
                )
    for said, future in asked:
        for segment, english in zip(said, future.result().texts, strict=True):
            segment.english = english
    return found


def _transcripts(
    decoder: client.DecoderClient, blocks: Blocks, language: str | None
) -> Iterator[tuple[list[client.Piece], client.Transcript]]:
    flying: deque[tuple[list[client.Piece], Future[client.Transcript]]] = deque()
    with closing(blocks):
        windows = speech_windows(blocks, lambda pcm: decoder.speech_activity(pcm).result())
        for rank, pieces in enumerate(windows):
            request = client.TranscribeRequest(pieces=pieces, rank=rank, language=language)
            flying.append((pieces, decoder.transcribe(request)))
            if len(flying) >= WINDOWS_PER_DECODER:
                done, future = flying.popleft()
                yield done, future.result()
    yield from ((done, future.result()) for done, future in flying)
