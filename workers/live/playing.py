"""What a browser plays of an item that is still being recorded."""

import tempfile
from itertools import takewhile
from pathlib import Path

import ffmpeg

from archive.media_info import MediaInfo
from archive.streams.tape import Tape, TapePiece
from workers.media.playback import picture_options
from workers.media.tools import MediaFile, source

MOST_MS = 12_000
LIMIT_S = 60


def pieces_from(tape: Tape, at_ms: int) -> list[TapePiece]:
    """The piece that has that moment, or else the next, and a few more of its take."""
    later = [piece for piece in tape.pieces() if piece.end_ms > at_ms]

    def is_near(piece: TapePiece) -> bool:
        return piece.take_ms == later[0].take_ms and piece.start_ms < later[0].start_ms + MOST_MS

    return list(takewhile(is_near, later))


def as_fragmented_mp4(program: Path, info: MediaInfo, transport_stream: bytes) -> bytes:
    media = source()
    tracks, options = [media["a:0"]], {"acodec": "copy", "bsf:a": "aac_adtstoasc"}
    if info.video:
        tracks, options = [media["v:0"], *tracks], options | picture_options(info.video, "mpegts")
    flags = "frag_keyframe+delay_moov+default_base_moof"
    with tempfile.NamedTemporaryFile() as file:
        file.write(transport_stream)
        file.flush()
        graph = ffmpeg.output(*tracks, "pipe:", f="mp4", movflags=flags, **options)
        return b"".join(MediaFile(Path(file.name), program).ffmpeg(graph, LIMIT_S))
