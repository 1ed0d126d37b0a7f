"""RTSP and SRT sources, brought to ffmpeg over the loopback interface."""

import json
import re
import secrets
import select
import socket
import socketserver
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import SplitResult

from archive.errors import OutageError
from workers.children import Child, free_port

TIMEOUT_S = 10
READ_BYTES = 2**16
REDIRECT = re.compile(rb"[\r\n]location:", re.IGNORECASE)


class Relay(socketserver.ThreadingTCPServer):
    """Passes RTSP to one checked address, and hangs up before ffmpeg can hear of another."""

    daemon_threads = True

    def __init__(self, target: tuple[str, int]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target = target
        self.refusal: str | None = None

    def url_for(self, source: SplitResult) -> str:
        user, at, _ = source.netloc.rpartition("@")
        return source._replace(netloc=f"{user}{at}127.0.0.1:{self.server_address[1]}").geturl()


class _Handler(socketserver.BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        try:
            source = socket.create_connection(self.server.target, TIMEOUT_S)
        except OSError as error:
            self.server.refusal = f"The source is not answering: {error.strerror or error}."
            return
        with source, suppress(OSError):
            tail = b""
            while ready := select.select([source, self.request], [], [], 3 * TIMEOUT_S)[0]:
                if not (data := ready[0].recv(READ_BYTES)):
                    return
                if ready[0] is source:
                    # ffmpeg drops carriage returns wherever they are in a line.
                    tail = tail[-16:] + data.replace(b"\r", b"")
                    if REDIRECT.search(tail):
                        self.server.refusal = "The source redirects. Give the address it leads to."
                        return
                (self.request if ready[0] is source else source).sendall(data)


@contextmanager
def srt_as_rtsp(
    mediamtx: Path, query: str, target: tuple[str, int], scratch: Path
) -> Iterator[str]:
    """The usual builds of ffmpeg lack SRT, so MediaMTX receives it."""
    port = free_port()
    host, name = f"[{target[0]}]" if ":" in target[0] else target[0], secrets.token_hex(16)
    source = {"source": f"srt://{host}:{target[1]}?{query}", "sourceOnDemand": True}
    config = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "paths": {name: source},
    }
    (scratch / "mediamtx.yml").write_text(json.dumps(config))
    with Child([mediamtx, scratch / "mediamtx.yml"], stdout=subprocess.DEVNULL) as child:
        deadline = time.monotonic() + TIMEOUT_S
        while not _is_listening(port):
            if child.poll() is not None or time.monotonic() > deadline:
                raise OutageError("MediaMTX, which receives SRT, did not start.")
            time.sleep(0.05)
        yield f"rtsp://127.0.0.1:{port}/{name}"


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
