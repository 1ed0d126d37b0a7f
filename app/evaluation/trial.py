"""Runs recordings through a server of their own, so that the real archive is never touched."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from app.client.connection import Connection
from app.client.output import BUSY
from app.evaluation.turns import Turns
from archive.errors import HaystackError
from archive.settings import LOCAL_ACCESS_FILE, Settings, as_environment
from workers.children import Child, python_module
from workers.text.sentences import join_lines

POLL_S = 0.2
PAGE = 1000
OF_THE_REAL_ARCHIVE = ("database_url", "redis_url", "solr_url", "media_dir", "url", "token")


@dataclass(frozen=True)
class Result:
    item: dict[str, Any]
    text: str
    english: str
    turns: Turns

    @property
    def stages(self) -> dict[str, dict[str, Any]]:
        return {stage["name"]: stage for stage in self.item["stages"]}


@contextmanager
def scratch_server(settings: dict[str, str]) -> Iterator[Connection]:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as log:
        own = dict.fromkeys(OF_THE_REAL_ARCHIVE, "") | settings | {"data_dir": scratch}
        environment = as_environment(own)
        command = python_module("app", "serve", "--port", "0")
        with Child(command, env=environment, stdout=subprocess.DEVNULL, stderr=log) as server:
            access = Path(scratch, LOCAL_ACCESS_FILE)
            while not (access.exists() and access.stat().st_size):
                if server.poll() is not None:
                    log.seek(0)
                    raise HaystackError(log.read().strip())
                time.sleep(POLL_S)
            yield Connection(Settings(data_dir=Path(scratch), url=None, token=None))


def all_segments(get: Callable[..., Any], item_id: str) -> list[Any]:
    segments: list[Any] = []
    while True:
        page = get(f"/items/{item_id}/segments", limit=PAGE, offset=len(segments))["results"]
        segments += page
        if len(page) < PAGE:
            return segments


def process(server: Connection, file: Path, **details: str) -> Result:
    """Alone, so that each stage's time is its own."""
    with file.open("rb") as content:
        sent = server.send("POST", "/items", files={"file": (file.name, content)}, data=details)
    path = f"/items/{sent.json()['id']}"
    while (item := server.get(path))["status"] in BUSY:
        time.sleep(POLL_S)
    segments = all_segments(server.get, item["id"])
    speakers = server.get(f"{path}/speakers", limit=PAGE)["results"]
    server.send("DELETE", path, params={"purge": True})
    return Result(
        item=item,
        text=join_lines([segment["text"] for segment in segments]),
        english=" ".join(
            s["text"] if s["language"] == "en" else s["english"] or "" for s in segments
        ),
        turns=[(start, end, each["label"]) for each in speakers for start, end in each["turns"]],
    )
