"""A real `haystack serve`, driven over HTTP. The tests use it too."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import httpx2
import psutil
from pydantic import SecretStr

from app.client.connection import Connection
from app.evaluation.trial import all_segments
from archive.settings import Settings

T = TypeVar("T")
HAYSTACK = (sys.executable, "-P", "-m", "app")
SERVE = {"embedded": ("serve",), "full": ("serve", "--full-stack")}
# A first start may have programs and models to fetch.
START_WITHIN_S = 900


def eventually(condition: Callable[[], T | None], within_s: float = 120) -> T:
    deadline, pause_s = time.monotonic() + within_s, 0.05
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} did not hold within {within_s} s")
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.3, 0.5)
    return result


class Server:
    def __init__(
        self,
        folder: Path,
        arguments: Sequence[str] = ("serve",),
        program: Sequence[str] = HAYSTACK,
        **settings: str,
    ) -> None:
        self.folder, self.data_dir, self.log = folder, folder / "data", folder / "server.log"
        self._arguments, self._program = arguments, program
        self.environment = os.environ | {
            f"HAYSTACK_{name.upper()}": value
            for name, value in ({"data_dir": str(self.data_dir)} | settings).items()
        }
        self.token = ""

    def start(self) -> "Server":
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*self._program, *self._arguments, "--port", "0"],
                stdout=log,
                stderr=log,
                env=self.environment,
                cwd=self.folder,
            )
        printed = eventually(self._printed_link, START_WITHIN_S)
        self.link, self.url = printed[0].strip(), printed[1]
        self.token = self.token or self.command("token", "create", "script").stdout.strip()
        self.api = httpx2.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=300,
        )
        return self

    def _printed_link(self) -> re.Match[str] | None:
        if self.process.poll() is not None:
            raise RuntimeError(f"The server stopped:\n{self.log.read_text()}")
        return re.search(r"^    (http://[^/\s]+)\S*\n", self.log.read_text(), re.MULTILINE)

    def stop(self) -> None:
        self.api.close()
        self.process.terminate()
        self.process.wait(90)

    def command(
        self, *arguments: str | Path, check: bool = True
    ) -> subprocess.CompletedProcess[str]:
        command = [*self._program, *arguments]
        done = subprocess.run(
            command, env=self.environment, cwd=self.folder, capture_output=True, text=True
        )
        if check and done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stdout}{done.stderr}")
        return done

    def connection(self) -> Connection:
        return Connection(Settings(url=self.url, token=SecretStr(self.token)))

    def descendants(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children(recursive=True)

    def get(self, path: str, **parameters: Any) -> Any:
        return self.api.get(path, params=parameters).raise_for_status().json()

    def send(self, file: Path, **details: str) -> httpx2.Response:
        with file.open("rb") as content:
            return self.api.post("/items", files={"file": (file.name, content)}, data=details)

    def upload(self, file: Path, **details: str) -> str:
        return str(self.send(file, **details).raise_for_status().json()["id"])

    def finished(self, item_id: str, within_s: float = 900) -> Any:
        def settled() -> Any:
            item = self.get(f"/items/{item_id}")
            return None if item["status"] in ("queued", "processing") else item

        return eventually(settled, within_s)

    def stage(self, item_id: str, name: str) -> Any:
        return next(s for s in self.get(f"/items/{item_id}")["stages"] if s["name"] == name)

    def through(self, item_id: str, name: str) -> Any:
        """Wait for one stage, and spare the machine those that are left."""

        def ended() -> Any:
            stage = self.stage(item_id, name)
            return stage if stage["status"] in ("done", "failed") else None

        stage = eventually(ended, 900)
        self.api.post(f"/items/{item_id}/cancel")
        return stage

    def segments(self, item_id: str) -> list[Any]:
        return all_segments(self.get, item_id)

    def moments(self, item_id: str, query: str) -> list[Any]:
        hits = self.get("/search", q=query, limit=1000, moments=1000)["results"]
        return [moment for hit in hits if hit["item_id"] == item_id for moment in hit["moments"]]


def survivors(processes: list[psutil.Process], within_s: float) -> list[psutil.Process]:
    """Those that have not ended in time. One that only waits to be reaped has ended."""

    def is_alive(process: psutil.Process) -> bool:
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + within_s
    while (alive := list(filter(is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(0.1)
    return alive


@contextmanager
def temporary_server(arguments: Sequence[str] = ("serve",), **settings: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), arguments, HAYSTACK, **settings).start()
        try:
            yield server
        finally:
            server.stop()
