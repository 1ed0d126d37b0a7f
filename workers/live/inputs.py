"""Opens each kind of source as an input for ffmpeg."""

import socketserver
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from archive import programs
from archive.store import Archive
from archive.streams.addresses import parsed, resolve, srt_query
from archive.tables import Stream
from workers.live.gateway import Gateway
from workers.live.rtsp import Relay, srt_as_rtsp
from workers.live.web import Fetcher
from workers.media.tools import CONTAINERS

Server = TypeVar("Server", bound=socketserver.BaseServer)
PIPE = "pipe:0"
POLL_S = 0.05


@dataclass(frozen=True)
class Input:
    """`feed` goes to ffmpeg's standard input. `refusal` may know better than it what went wrong."""

    url: str
    options: dict[str, Any]
    feed: Iterable[bytes] = ()
    refusal: Callable[[], str | None] = lambda: None
    ends_by_itself: bool = False


@contextmanager
def opened(
    archive: Archive, stream: Stream, scratch: Path, ending: threading.Event
) -> Iterator[Input]:
    with ExitStack() as held:
        if stream.url is None:
            sound = {"f": "s16le", "ar": stream.sample_rate, "probesize": 32}
            feed = _microphone(archive.media.microphone(stream.id), ending)
            yield Input(PIPE, sound, feed, ends_by_itself=True)
        elif parsed(stream.url).scheme in ("rtsp", "srt"):
            yield _real_time(archive, stream.url, scratch, held)
        else:
            yield _http(stream.url, archive.settings.allow_private_urls, held)


def _http(url: str, allow_private: bool, held: ExitStack) -> Input:
    held.enter_context((fetcher := Fetcher(allow_private)).http)
    found = held.enter_context(fetcher.open(url, {}))
    if found.playlist is None:
        confined = {"protocol_whitelist": "pipe", "format_whitelist": CONTAINERS}
        return Input(PIPE, confined | {"probesize": 2**21}, found.chunks)
    gateway = _serving(Gateway(fetcher, found.url), held)
    options = {
        "f": "hls",
        "protocol_whitelist": "http,tcp,crypto",
        "format_whitelist": f"hls,webvtt,{CONTAINERS}",
        "live_start_index": -1,
        "http_persistent": 0,
    }
    return Input(gateway.url, options, refusal=lambda: gateway.refusal)


def _real_time(archive: Archive, url: str, scratch: Path, held: ExitStack) -> Input:
    parts, settings = parsed(url), archive.settings
    target, relay = resolve(parts, settings.allow_private_urls), None
    if parts.scheme == "srt":
        mediamtx = programs.require(programs.MEDIAMTX, settings)
        local = held.enter_context(srt_as_rtsp(mediamtx, srt_query(parts), target, scratch))
    else:
        local = (relay := _serving(Relay(target), held)).url_for(parts)
    # In a script, because other users can see ffmpeg's arguments, and so would see the password.
    quoted = local.replace("'", "%27")
    script = f"file '{quoted}'\noption rtsp_transport tcp\noption analyzeduration 1000000\n"
    options = {"f": "concat", "safe": 0, "protocol_whitelist": "pipe,rtsp,rtp,tcp"}
    return Input(PIPE, options, [script.encode()], lambda: relay.refusal if relay else None)


def _serving(server: Server, held: ExitStack) -> Server:
    held.enter_context(server)
    threading.Thread(target=server.serve_forever, args=[POLL_S], daemon=True).start()
    held.callback(server.shutdown)
    return server


def _microphone(folder: Path, ending: threading.Event) -> Iterator[bytes]:
    """What the browser has sent, in order and once. It ends only when all of that is read."""
    last = ""
    while True:
        is_last_round = ending.is_set()
        for chunk in sorted(folder.glob("*.pcm")):
            if chunk.name > last:
                yield chunk.read_bytes()
                last = chunk.name
            chunk.unlink()
        if is_last_round:
            return
        time.sleep(POLL_S)
