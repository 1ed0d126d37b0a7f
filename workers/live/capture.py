"""One connection to a source, through ffmpeg: its samples at once, its pieces as they end."""

import os
import queue
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import ffmpeg

from archive.errors import OutageError
from archive.streams.addresses import without_urls
from decoder.client import SAMPLE_RATE
from workers.children import Child
from workers.live.inputs import Input
from workers.media.sound import KEEP_CLOCK
from workers.media.tools import LOG_PREFIX

PIECE_S = 2
SILENT_FOR_S = 25
TICK_S = 0.25
WAITING_EVENTS = 64


class Piece(NamedTuple):
    """Its times count from the connection's first sample."""

    file: Path
    start_ms: int
    end_ms: int


def capture(
    program: Path, source: Input, scratch: Path, ending: threading.Event
) -> Generator[bytes | Piece, None, None]:
    """Samples are empty while none come. It ends quietly only if `ending` was set."""
    events: queue.Queue[bytes | Piece | None] = queue.Queue(WAITING_EVENTS)
    listed, listing = os.pipe()
    with tempfile.TemporaryFile() as log, os.fdopen(listed, "rb") as pieces:
        command = [str(program), "-nostdin", "-v", "error", *_arguments(source, scratch, listing)]
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
        try:
            # No proxy that the environment names may come between it and the gateway.
            child = Child(command, pass_fds=[listing], bufsize=0, env=_without_proxies(), **pipes)
        finally:
            os.close(listing)
        with child:
            assert child.stdin and child.stdout
            sound = child.stdout
            _start(_feed, source.feed, child.stdin)
            _start(_pass_on, iter(lambda: sound.read(2**16), b""), events)
            _start(_pass_on, (_piece(scratch, line, child) for line in pieces), events)
            readers, heard_at = 2, time.monotonic()
            try:
                while readers:
                    try:
                        event = events.get(timeout=TICK_S)
                    except queue.Empty:
                        event = b""
                    readers -= event is None
                    heard_at = time.monotonic() if event else heard_at
                    is_stopped = ending.is_set() and not source.ends_by_itself
                    if is_stopped or time.monotonic() > heard_at + SILENT_FOR_S:
                        child.ask_to_stop()
                    yield event or b""
            finally:
                child.ask_to_stop()
                while readers:
                    readers -= events.get() is None
        if not ending.is_set():
            raise OutageError(source.refusal() or _reason(log))


def _arguments(source: Input, scratch: Path, listing: int) -> list[str]:
    given = ffmpeg.input(source.url, **{"analyzeduration": 10**6} | source.options)
    samples = given["a:0"].output(
        "pipe:1", f="s16le", ac=1, ar=SAMPLE_RATE, af=KEEP_CLOCK, flush_packets=1
    )
    pieces = ffmpeg.output(
        given["a:0"],
        given["V:0?"],
        f"file:{str(scratch).replace('%', '%%')}/%d.ts",
        f="segment",
        segment_format="mpegts",
        segment_time=PIECE_S,
        segment_list=f"pipe:{listing}",
        segment_list_type="csv",
        # One muxer throughout, so that the pieces can be joined as they are.
        individual_header_trailer=0,
        vcodec="copy",
        acodec="aac",
        aac_coder="fast",
        af=KEEP_CLOCK,
        ar=48_000,
        ac=2,
        **{"b:a": "96k"},
    )
    return list(ffmpeg.merge_outputs(samples, pieces).get_args())


def _without_proxies() -> dict[str, str]:
    return {name: text for name, text in os.environ.items() if not name.lower().endswith("_proxy")}


def _piece(scratch: Path, line: bytes, child: Child) -> Piece:
    name, start, end = line.decode().split(",")
    # ffmpeg lists a piece before it has written all of it, and begins the next only after that.
    while not (scratch / f"{int(Path(name).stem) + 1}.ts").exists() and child.poll() is None:
        time.sleep(0.005)
    return Piece(scratch / name, round(float(start) * 1000), round(float(end) * 1000))


def _start(work: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


def _feed(chunks: Iterable[bytes], pipe: IO[bytes]) -> None:
    # However the source or ffmpeg breaks off, the take ends and another is tried.
    with suppress(Exception), pipe:
        for chunk in chunks:
            rest = memoryview(chunk)
            while rest:
                rest = rest[pipe.write(rest) :]


def _pass_on(found: Iterable[bytes | Piece], events: queue.Queue[bytes | Piece | None]) -> None:
    try:
        for each in found:
            events.put(each)
    finally:
        events.put(None)


def _reason(log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - 2000))
    said = LOG_PREFIX.sub("", log.read().decode(errors="replace")).strip()
    if "matches no streams" in said:
        return "The source has no sound."
    last_line = without_urls(said.rpartition("\n")[2])
    return f"The source broke off: {last_line}" if last_line else "The source stopped sending."
