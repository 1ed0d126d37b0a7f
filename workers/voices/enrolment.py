"""A voiceprint from a sample of someone's speech."""

from archive.errors import BadInputError, OutageError, TooLargeError
from archive.settings import Settings, reveal
from archive.tables import Voiceprint
from decoder.client import DecoderClient, DecoderError
from workers.media.probe import probe
from workers.media.tools import MediaFile
from workers.voices.diarization import Listener

LEAST_SPEECH_MS = 2000
LONGEST_SAMPLE_MS = 30 * 60_000
# Of the sample's speech, the one to be enrolled must have this much.
MAIN_SHARE = 0.75


def sample_voiceprints(settings: Settings, file: MediaFile) -> list[Voiceprint]:
    info = probe(file, settings.max_duration_hours)
    if not info.audio:
        raise BadInputError("The sample has no sound.")
    if info.duration_ms > LONGEST_SAMPLE_MS:
        raise TooLargeError(
            "The sample is longer than the limit of 30 minutes. A minute is plenty."
        )
    with DecoderClient(settings.decoder_urls, reveal(settings.decoder_token)) as decoder:
        try:
            found = Listener(file, info, decoder, lambda future: future.result()).find_speakers()
        except DecoderError as error:
            raise OutageError(str(error)) from error
    main = max(found, key=lambda speaker: speaker.speech_ms, default=None)
    if main is None or main.speech_ms < LEAST_SPEECH_MS:
        raise BadInputError("The sample has under 2 seconds of speech. Give 10 seconds or more.")
    if main.speech_ms < MAIN_SHARE * sum(speaker.speech_ms for speaker in found):
        raise BadInputError(
            f"The sample seems to have {len(found)} speakers. Give one with only this voice, "
            "or upload the recording and name the speaker on its page."
        )
    return main.voiceprints
