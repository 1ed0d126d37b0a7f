"""`kill -9` each part of the full stack in turn, in the middle of a batch."""

import signal

import httpx2
import psutil

from benchmarks.server import SERVE, Server, eventually, survivors
from tests.builders import recording

PARTS = {
    "a worker": lambda words: words[1:5] == ["-P", "-m", "workers.celery_worker", "speech"],
    "the decoder": lambda words: words[1:5] == ["-P", "-m", "decoder", "serve"],
    "Redis": lambda words: "redis-server" in words[0],
    "Solr": lambda words: words[0].endswith("java"),
    "PostgreSQL": lambda words: words[0].endswith("/postgres"),
}


def process_of(server, part):
    def find():
        for process in server.descendants():
            try:
                if (words := process.cmdline()) and PARTS[part](words):
                    return process
            except psutil.NoSuchProcess:
                continue
        return None

    return eventually(find)


def test_every_accepted_upload_ends_ready_and_searchable_once(tmp_path):
    settings = {"speech_model": "openai/whisper-tiny", "lease_seconds": "5"}
    server, accepted = Server(tmp_path, SERVE["full"], **settings).start(), []

    def upload():
        file = tmp_path / f"{len(accepted)}.wav"
        recording(file, "en-elephant", 1, "en-harbour")
        try:
            response = server.send(file, language="en")
        except httpx2.TransportError:
            return False
        assert response.status_code in (201, 503), response.text
        if response.status_code == 201:
            accepted.append(response.json()["id"])
        return response.status_code == 201

    def is_transcribing():
        return any(server.stage(i, "transcribe")["status"] == "running" for i in accepted[-2:])

    try:
        for part in PARTS:
            for _ in range(2):
                eventually(upload)
            eventually(is_transcribing)
            victim = process_of(server, part)
            victim.send_signal(signal.SIGKILL)
            if part == "Solr":
                for url in ("/search?q=elephant", f"{server.url}/search?q=elephant"):
                    refusal = server.api.get(url)
                    assert refusal.status_code == 503
                    assert "Search is unavailable" in refusal.text
                assert upload(), "uploads are accepted while Solr is down"
            else:
                eventually(upload)
            assert process_of(server, part).pid != victim.pid

        assert len(accepted) == 15
        for item_id in accepted:
            assert server.finished(item_id, 180)["status"] == "ready"
        assert server.get("/items")["total"] == 15
        hits = server.get("/search", q="transcript:elephant transcript:timber", limit=100)[
            "results"
        ]
        assert sorted(hit["item_id"] for hit in hits) == sorted(accepted)
        assert [hit["moments_total"] for hit in hits] == [2] * 15

        # And the parent of them all: nothing is left running, and everything comes back.
        children = server.descendants()
        server.process.kill()
        server.start()
        assert survivors(children, within_s=10) == []
        assert server.get("/search", q="elephant")["total"] == 15
    finally:
        server.stop()
