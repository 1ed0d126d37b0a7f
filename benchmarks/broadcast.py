"""Puts a file on the air, on the loopback interface and at its real speed. The tests use it too."""

import json
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from archive import programs
from archive.settings import Settings
from benchmarks.server import eventually
from workers.children import Child, free_port

CODECS = ("-c:v", "libx264", "-preset", "ultrafast", "-g", "10", "-c:a", "aac")


def _sending(file: Path, *output: str | Path, **options: Any) -> Child:
    program = programs.require(programs.FFMPEG, Settings())
    paced = ["-nostdin", "-v", "fatal", "-readrate", "1", "-readrate_initial_burst", "0.1"]
    return Child([program, *paced, "-i", file, *output], **options)


class _Handler(SimpleHTTPRequestHandler):
    server: "Station"

    def do_GET(self) -> None:
        name = self.path.partition("?")[0].lstrip("/")
        self.server.asked.append((name, self.headers.get("Authorization")))
        if name in self.server.redirects:
            self.send_response(302)
            self.send_header("Location", self.server.redirects[name])
            self.end_headers()
        elif queued := self.server.programmes.get(name):
            self.send_response(200)
            self.end_headers()
            mp3 = ("-f", "mp3", "-b:a", "96k", "-flush_packets", "1", "-")
            with _sending(queued.pop(0), *mp3, stdout=subprocess.PIPE) as sender:
                assert sender.stdout
                while chunk := sender.stdout.read1():  # type: ignore[attr-defined]
                    self.server.began_at.setdefault(name, time.time())
                    self.wfile.write(chunk)
        else:
            super().do_GET()

    def log_message(self, *arguments: object) -> None:
        pass


class Station(ThreadingHTTPServer):
    """Serves a folder, and as a radio does each of `programmes`: one file for each connection."""

    def __init__(self, folder: Path, host: str = "127.0.0.1") -> None:
        super().__init__((host, 0), partial(_Handler, directory=str(folder)))
        self.folder, self.url = folder, f"http://{host}:{self.server_port}"
        self.programmes: dict[str, list[Path]] = {}
        self.redirects: dict[str, str] = {}
        self.began_at: dict[str, float] = {}
        self.asked: list[tuple[str, str | None]] = []
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()

    def handle_error(self, *arguments: object) -> None:
        """Listeners hang up."""

    @contextmanager
    def hls(self, file: Path) -> Iterator[str]:
        playlist = self.folder / "live.m3u8"
        with _sending(file, *CODECS, "-f", "hls", "-hls_time", "1", playlist):
            eventually(playlist.exists)
            yield f"{self.url}/{playlist.name}"


@contextmanager
def real_time_station(folder: Path, file: Path, password: str) -> Iterator[dict[str, str]]:
    """The file's addresses by RTSP and by SRT, both behind the password."""
    rtsp, srt = (f"127.0.0.1:{free_port()}" for _ in range(2))
    users = [
        {"user": "any", "permissions": [{"action": "publish"}]},
        {"user": "ana", "pass": password, "permissions": [{"action": "read"}]},
    ]
    config = dict.fromkeys(("rtmp", "hls", "webrtc"), False) | {
        "rtspAddress": rtsp,
        "rtspTransports": ["tcp"],
        "srtAddress": srt,
        "authInternalUsers": users,
        "paths": {"news": {}},
    }
    (folder / "station.yml").write_text(json.dumps(config))
    # Fetching it needs an event loop, and Playwright may be running one in this thread.
    with ThreadPoolExecutor() as aside:
        program = aside.submit(programs.require, programs.MEDIAMTX, Settings()).result()
    command = [program, folder / "station.yml"]
    with ExitStack() as running, (log := folder / "station.log").open("w") as written:
        running.enter_context(Child(command, stdout=written))
        eventually(lambda: "[SRT] listener" in log.read_text())
        publish = ("-f", "rtsp", "-rtsp_transport", "tcp", f"rtsp://{rtsp}/news")
        running.enter_context(_sending(file, *CODECS, *publish))
        eventually(lambda: "is publishing" in log.read_text())
        yield {
            "rtsp": f"rtsp://ana:{password}@{rtsp}/news",
            "srt": f"srt://{srt}?streamid=read:news:ana:{password}",
        }
