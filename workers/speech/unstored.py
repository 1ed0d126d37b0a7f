"""A recording's sentences, for a caller who waits. Nothing is kept."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing
from itertools import chain

from archive.errors import BadInputError, OutageError
from archive.glossary import archive_terms
from archive.languages import ENGLISH, language_name
from archive.media_info import MediaInfo
from archive.settings import reveal
from archive.store import Archive
from archive.tables import Segment
from decoder import client
from workers.media.sound import Blocks, find_parties, sound_blocks
from workers.media.tools import MediaFile
from workers.speech.packing import speech_windows
from workers.speech.pipeline import WINDOWS_PER_DECODER, pipelined
from workers.speech.saving import spoken_segment
from workers.stages.translate import ask_for_english, speech_text_models


def sentences_of(
    archive: Archive, file: MediaFile, info: MediaInfo, language: str | None, with_english: bool
) -> list[Segment]:
    if not info.audio:
        raise BadInputError("The file has no sound.")
    with archive.database.read() as db:
        settings, glossary = archive.settings, archive_terms(db)
    with client.DecoderClient(settings.decoder_urls, reveal(settings.decoder_token)) as decoder:
        try:
            return _sentences(decoder, file, info, language, glossary, with_english)
        except client.NoModelError as error:
            raise BadInputError(str(error)) from error
        except client.DecoderError as error:
            raise OutageError(str(error)) from error


def _sentences(
    decoder: client.DecoderClient,
    file: MediaFile,
    info: MediaInfo,
    language: str | None,
    glossary: list[str],
    with_english: bool,
) -> list[Segment]:
    found, asked = [], []
    text_models = speech_text_models(decoder.capabilities().result())
    info.party_levels = find_parties(file, info)
    heard = (
        _transcripts(decoder, sound_blocks(file, info, c), language, glossary)
        for c in info.speech_channels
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
    decoder: client.DecoderClient, blocks: Blocks, language: str | None, glossary: list[str]
) -> Iterator[tuple[list[client.Piece], client.Transcript]]:
    def send(rank: int, pieces: list[client.Piece]) -> Future[client.Transcript]:
        return decoder.transcribe(
            client.TranscribeRequest(pieces=pieces, rank=rank, language=language, glossary=glossary)
        )

    with closing(blocks):
        windows = speech_windows(blocks, lambda pcm: decoder.speech_activity(pcm).result())
        yield from pipelined(windows, send, Future.result, lambda: WINDOWS_PER_DECODER)
