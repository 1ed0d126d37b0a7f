"""The one way in which ffmpeg and ffprobe are run."""

import os
import re
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ffmpeg

from archive.errors import BadInputError, OutageError
from workers.children import Child

# Left out on purpose: playlists and scripts, which name other files, and still pictures.
CONTAINERS = (
    "aac,ac3,aiff,amr,amrnb,amrwb,ape,asf,au,avi,caf,dss,dts,dv,eac3,flac,flv,gsm,matroska,mov,mp3,"
    "mpc,mpc8,mpeg,mpegts,mpegvideo,mxf,nistsphere,nut,ogg,qcp,rm,tta,voc,w64,wav,wtv,wv"
)
# The file is handed over already open, and no protocol that could open another is allowed.
SOURCE = "fd:"
CONFINEMENT = {"protocol_whitelist": "fd", "format_whitelist": CONTAINERS}
CHECK_EVERY_S = 0.25
READ_BYTES = 2**20
LOG_BYTES = 16_384
LOG_PREFIX = re.compile(r"^(\[[^\]]*\] *)+", re.MULTILINE)


class MediaError(BadInputError):
    """ffmpeg gave up on the file."""

    def __init__(self, log: str) -> None:
        self.log = log
        last_line = log.strip().rpartition("\n")[2].removeprefix(f"{SOURCE}: ")
        super().__init__(f"The file can't be read: {last_line or 'ffmpeg stopped without a word'}")


def source(**options: Any) -> Any:
    """The file being worked on, as the input of an ffmpeg-python graph."""
    return ffmpeg.input(SOURCE, **CONFINEMENT, **options)


def time_limit_s(duration_ms: int, per_second: float) -> float:
    return 120 + duration_ms / 1000 * per_second


@dataclass
class Run:
    """Iterate over it for the program's output. `limit_s` counts only time spent waiting on it."""

    command: Sequence[str]
    file: Path
    limit_s: float
    check: Callable[[], None]
    background: bool = False
    log: str = field(default="", init=False)

    def __iter__(self) -> Iterator[bytes]:
        command = ["nice", *self.command] if self.background else self.command
        with (
            self.file.open("rb") as media,
            tempfile.TemporaryFile() as log,
            Child(
                command, signal.SIGKILL, stdin=media, stdout=subprocess.PIPE, stderr=log
            ) as child,
        ):
            assert child.stdout
            yield from self._output(child.stdout.fileno())
            code = child.wait()
            log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_BYTES))
            self.log = LOG_PREFIX.sub("", log.read().decode(errors="replace"))
        if "No space left on device" in self.log:
            raise OutageError("The disk is full.")
        if code:
            raise MediaError(self.log)

    def lines(self) -> Iterator[bytes]:
        rest = b""
        for chunk in self:
            *complete, rest = (rest + chunk).split(b"\n")
            yield from complete

    def _output(self, pipe: int) -> Iterator[bytes]:
        waited_s, poll = 0.0, select.poll()
        poll.register(pipe, select.POLLIN)
        while waited_s < self.limit_s:
            self.check()
            began = time.monotonic()
            is_ready = poll.poll(CHECK_EVERY_S * 1000)
            waited_s += time.monotonic() - began
            if is_ready:
                if not (chunk := os.read(pipe, READ_BYTES)):
                    return
                yield chunk
        raise BadInputError(f"Reading the file took longer than its limit of {self.limit_s:.0f} s.")


@dataclass(frozen=True)
class MediaFile:
    """`check` is called several times a second, and stops the program by raising."""

    path: Path
    ffmpeg_program: Path
    check: Callable[[], None] = lambda: None

    def ffmpeg(self, graph: Any, limit_s: float, background: bool = False) -> Run:
        command = [str(self.ffmpeg_program), "-nostdin", "-y", "-v", "warning", *graph.get_args()]
        return Run(command, self.path, limit_s, self.check, background)

    def ffprobe(self, arguments: Sequence[str], limit_s: float) -> Run:
        confinement = (part for name, value in CONFINEMENT.items() for part in (f"-{name}", value))
        program = str(self.ffmpeg_program.with_name("ffprobe"))
        command = [program, "-v", "warning", *confinement, *arguments, SOURCE]
        return Run(command, self.path, limit_s, self.check)
