"""Reads the captions, or the approximate transcript, that are sent with a recording."""

import io
import re
from typing import IO, Any

from archive.errors import BadInputError
from archive.training.captions import CaptionFile
from workers.bounded import bounded
from workers.documents.formats import document_format
from workers.documents.plain import cues, unwrapped
from workers.text.decoding import decode_text
from workers.text.scripts import LETTER
from workers.text.sentences import tidy

CUE_TIMES = re.compile(r"\d:\d\d[,.]\d+ *-->")


def read_captions(filename: str, file: IO[bytes]) -> CaptionFile:
    data = bounded(file, "captions file")
    if document_format(io.BytesIO(data), filename) not in ("srt", "vtt", "txt"):
        raise BadInputError("Captions have to be SRT, WebVTT or plain text.")
    text = decode_text(data).lstrip()
    found: list[list[Any]] = (
        [[tidy(words), *span] for words, span in cues(text)]
        if CUE_TIMES.search(text)
        else [[tidy(paragraph)] for paragraph in unwrapped(text)]
    )
    if not (lines := [line for line in found if LETTER.search(line[0])]):
        raise BadInputError("The captions file has no words.")
    return CaptionFile(filename, lines)
