"""Batches, over REST and from the command line, and the webhooks that tell of them."""

import csv
import io
import json
import subprocess
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from standardwebhooks import Webhook

from benchmarks.server import HAYSTACK, eventually
from tests.builders import quiet_file

SIDECAR = {
    "title": "Harbour news",
    "uploader": "Canal Dos",
    "upload_date": "20240229",
    "tags": ["port"],
}


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def webhook(server):
    """It fails each message's first try."""
    tried, verified = set(), []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            is_again = self.headers["webhook-id"] in tried
            tried.add(self.headers["webhook-id"])
            verified.extend([Webhook(made["secret"]).verify(body, dict(self.headers))] * is_again)
            self.send_response(204 if is_again else 500)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        url = f"http://127.0.0.1:{receiver.server_port}/"
        made = server.api.post("/webhooks", json={"url": url}).json()
        threading.Thread(target=receiver.serve_forever).start()
        yield verified
        server.api.delete(f"/webhooks/{made['id']}")
        receiver.shutdown()


def test_a_batch_with_a_manifest_a_zip_and_bad_files(server, webhook, tmp_path):
    inner = {
        "clips/news.wav": quiet_file(tmp_path).read_bytes(),
        "clips/news.info.json": json.dumps(SIDECAR),
        "__MACOSX/._news.wav": "x",
        "../../copy.txt": "The walrus is here.",
    }
    files = [
        ("file", ("one.txt", b"The walrus is here.")),
        ("file", ("empty.mp3", b"")),
        ("file", ("dated.txt", b"Never taken.")),
        ("file", ("all.zip", zipped(inner))),
        (
            "manifest",
            (
                "m.csv",
                "\ufeffIntake\nFile;Title;Date;Case\nONE.txt;=Uno;;KX-9\n\ndated.txt;;1/2/2020\nlost.txt".encode(),
            ),
        ),
    ]
    saved = server.api.post("/searches", params={"q": "walrus"}).json()
    request = {"files": files, "data": {"keywords": "intake"}, "headers": {"Idempotency-Key": "k1"}}
    first, again = (server.api.post("/batches", **request) for _ in range(2))
    assert (first.status_code, again.status_code, again.json()["total"]) == (201, 200, 7)
    assert server.api.post("/batches", **request | {"files": files[:1]}).status_code == 422
    path = f"/batches/{first.json()['id']}"
    eventually(lambda: server.get(path)["status"] == "partial")
    batch = server.get(path)
    assert [(each["outcome"], each["title"], each["status"]) for each in batch["items"]] == [
        ("added", "=Uno", "ready"),
        *[("refused", None, "failed")] * 2,
        ("added", "Harbour news", "ready"),
        *[("skipped", None, "skipped")] * 2,
        ("duplicate", "=Uno", "ready"),
    ]
    assert batch["items"][2]["error"].startswith("Row 5 of the manifest: The date '1/2/2020'")
    problems = server.get(path, problems_first=True, limit=3)["items"]
    assert [each["file"] for each in problems] == ["empty.mp3", "dated.txt", "one.txt"]
    assert batch["unused_rows"] == [{"row": 6, "file": "lost.txt"}]
    one, news = (server.get(f"/items/{batch['items'][place]['id']}") for place in (0, 3))
    assert [arrival["filename"] for arrival in one["arrivals"]] == ["one.txt", "copy.txt"]
    assert (news["source"], news["recorded"], news["keywords"]) == (
        "Canal Dos",
        "2024-02-29",
        ["port", "intake"],
    )
    assert server.moments(one["id"], "kx-9")[0]["field"] == "extra"

    results = zipfile.ZipFile(io.BytesIO(server.api.get(f"{path}/results").content))
    assert results.read(f"=Uno {one['id']}.txt") == b"[page 1] The walrus is here.\n"
    outcomes = list(csv.DictReader(io.StringIO(results.read("outcomes.csv").decode("utf-8-sig"))))
    assert (len(outcomes), outcomes[0]["title"], len(results.namelist())) == (7, "'=Uno", 6)

    def told():
        ours = [
            m for m in webhook if {one["id"], news["id"], batch["id"]} & set(m["data"].values())
        ]
        return len(ours) >= 4 and sorted((m["type"], m["data"].get("status")) for m in ours)

    finished = [("batch.finished", "partial"), *[("item.finished", "ready")] * 2]
    assert eventually(told) == [("alert.raised", None), *finished]
    server.api.delete(f"/searches/{saved['id']}")


def test_resending_one_upload_with_its_key_adds_nothing(server):
    def send(content):
        return server.api.post(
            "/items", files={"file": ("a.txt", content)}, headers={"Idempotency-Key": "k2"}
        )

    first, again = send(b"Sent twice."), send(b"Sent twice.")
    assert (again.json()["id"], len(again.json()["arrivals"])) == (first.json()["id"], 1)
    assert "another file" in send(b"Something else.").json()["detail"]


def test_the_command_line_adds_searches_and_exports_with_no_configuration(server, tmp_path):
    for name, text in (("a/x.txt", "The ibex \x1b[2J climbs."), ("b/x.txt", "An ibex rests.")):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    (manifest := tmp_path / "m.csv").write_text("file,title\na/x.txt,First\nb/x.txt,Second\n")
    batch = json.loads(
        server.command("add", tmp_path, "--manifest", manifest, "--wait", "--json").stdout
    )
    assert [(each["title"], each["status"]) for each in batch["items"]] == [
        ("First", "ready"),
        ("Second", "ready"),
    ]
    found = server.command("search", "--", "ibex", "-rests")
    assert ("First" in found.stdout, "Second" in found.stdout, "\x1b" in found.stdout) == (
        True,
        False,
        False,
    )
    assert server.command("export", batch["items"][1]["id"]).stdout == "[page 1] An ibex rests.\n"
    server.command("export", batch["id"], "-o", tmp_path / "all.zip")
    assert len(zipfile.ZipFile(tmp_path / "all.zip").namelist()) == 3
    assert batch["id"] in server.command("status").stdout
    (tmp_path / "empty.mp3").touch()
    wrong = [
        ("search", "okapi"),
        ("status", "nothing"),
        ("add", tmp_path / "empty.mp3"),
        ("add", "absent"),
    ]
    assert [server.command(*each, check=False).returncode for each in wrong] == [1, 1, 1, 2]


@pytest.mark.only_on("embedded")
def test_watch_waits_for_a_file_to_be_whole_and_sends_it_once(server, tmp_path):
    command = [*HAYSTACK, "watch", tmp_path, "--quiet-seconds", "1", "--json"]

    def next_batch(write):
        with subprocess.Popen(
            command, env=server.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as watcher:
            try:
                assert b"Watching" in watcher.stderr.readline()
                write()
                return json.loads(watcher.stdout.readline())["items"]
            finally:
                watcher.terminate()

    def write_with_a_stall():
        (tmp_path / "other.mp4.part").write_text("Not yet")
        with (tmp_path / "slow.txt").open("w") as file:
            print("The first half,", file=file, flush=True)
            time.sleep(3)
            print("and the second.", file=file)

    [entry] = next_batch(write_with_a_stall)
    assert (
        server.api.get(f"/items/{entry['id']}/original").text == (tmp_path / "slow.txt").read_text()
    )
    assert [
        e["title"] for e in next_batch(lambda: (tmp_path / "new.txt").write_text("Later."))
    ] == ["new"]
