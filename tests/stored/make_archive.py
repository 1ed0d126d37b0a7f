"""`python -m tests.stored.make_archive NAME` keeps a small archive of this version, for good.

Run it once for each release that changes what is stored. Never make an earlier one again.
"""

import hashlib
import json
import sqlite3
import sys
import tarfile
import tempfile
from pathlib import Path

from benchmarks.broadcast import Station
from benchmarks.server import Server, eventually
from tests.builders import made_by_ffmpeg, recording
from tests.dumps import write_dump
from tests.papers import picture_of

PASSWORD = "a long test password"
QUERIES = ("escuela", "coffee", "ermita", "note:chapel", "speaker:john", "Moscow", "screen:market")
OF_AN_ITEM = ("", "/speakers", "/shots", "/entities", "/edits")
KINDS = ("speech", "document", "screen", "subtitle", "note")
LISTS = (
    *("/items", "/trash", "/users", "/tokens", "/voices", "/collections", "/collections/1/clips"),
    *("/searches", "/alerts", "/batches", "/webhooks", "/streams", "/glossary", "/lexicon/pairs"),
    *("/lexicon?q=Kabul", "/audit?action=change"),
)


def fill(server, folder):
    def send(method, path, **request):
        reply = server.api.request(method, path, **request).raise_for_status()
        return reply.json() if reply.content else None

    def added(file, **details):
        return f"/items/{server.finished(server.upload(file, **details))['id']}"

    def small(name, *clips):
        recording(folder / "a.wav", *clips)
        return made_by_ffmpeg(folder / name, "-i", folder / "a.wav", "-b:a", "12k")

    send("POST", "/users", json={"name": "viewer", "password": PASSWORD, "role": "viewer"})
    send("PATCH", "/glossary", json={"add": ["Kandahar"]})
    send(
        "POST",
        "/lexicon/pairs",
        json={"source": "Kabul", "from": "en", "target": "کابل", "to": "fa"},
    )
    server.command("lexicon", "import", *write_dump(folder / "dumps"))
    send("POST", "/searches", params={"q": "coffee"})

    picture_of("MARKET NEWS", size=(480, 160)).save(folder / "card.png")
    sound = small("sound.opus", "es-school", 1, "es-coffee")
    still = ("-loop", "1", "-r", "2", "-i", folder / "card.png", "-i", sound, "-shortest")
    video = added(made_by_ffmpeg(folder / "Mercado.mkv", *still, "-c:a", "copy"), source="Radio")
    first = server.get(f"{video}/segments")["results"][0]
    correction = {"version": 0, "text": first["text"].replace("escuela", "escuela y la ermita")}
    send("PATCH", f"{video}/segments/{first['id']}", json=correction | {"verified": True})
    send("POST", f"{video}/notes", json={"start": 1, "end": 2, "text": "Check the chapel"})
    send("PATCH", video, json={"recorded": "2026-03", "extra": {"Shelf": "B"}})
    send("POST", "/collections", json={"name": "Pilgrims", "shared": True})
    send(
        "POST",
        "/collections/1/clips",
        json={"item_id": video.removeprefix("/items/"), "start": 0, "end": 3},
    )

    talk = added(small("talk.opus", "john-budget", 0.4, "cori-winter"), readers="me")
    for number, name in ((1, "John"), (2, "Nobody")):
        send("PATCH", f"{talk}/speakers/{number}", json={"name": name})
    send("POST", f"{talk}/speakers/2/reject")
    send("POST", f"{talk}/captions", files={"file": ("a.txt", b"Last winter the snow closed")})

    picture_of("Harbour report").save(folder / "scan.png")
    files = [
        ("file", ("报告.txt", "莫斯科的会议。\fمرحبا بكم في الاجتماع".encode())),
        ("file", ("scan.png", (folder / "scan.png").read_bytes())),
        ("file", ("old.txt", b"To be thrown away.")),
        ("manifest", ("m.csv", b"file,keywords\nscan.png,dock\n")),
    ]
    batch = send("POST", "/batches", files=files)
    for entry in batch["items"]:
        server.finished(entry["id"])
    send("DELETE", f"/items/{batch['items'][-1]['id']}")

    with Station(folder) as station:
        station.programmes["radio"] = [small("radio.opus", "en-again", 3)]
        stream = send("POST", "/streams", json={"url": f"{station.url}/radio", "name": "Radio"})
        eventually(lambda: server.get(f"/streams/{stream['id']}")["status"] == "reconnecting")
        send("PATCH", f"/streams/{stream['id']}", json={"enabled": False, "schedule": "Mon"})
    busy = {"recording", "queued", "processing"}
    eventually(lambda: not busy & {item["status"] for item in server.get("/items")["results"]})
    # Last, so that nothing is ever sent to it.
    send("POST", "/webhooks", json={"url": "http://127.0.0.1:9/hook"})


def answers(server):
    """What a later version has to go on saying."""
    items, paths = server.get("/items")["results"], list(LISTS)
    paths += [f"/batches/{each['id']}" for each in server.get("/batches")["results"]]
    paths += [f"/items/{item['id']}{part}" for item in items for part in OF_AN_ITEM]
    paths += [f"/items/{item['id']}/segments?kind={kind}" for item in items for kind in KINDS]
    found = {path: server.api.get(path).raise_for_status().json() for path in paths}
    urls = [item[name] for item in items for name in ("original_url", "playback_url", "poster_url")]
    urls += [
        shot["keyframe_url"] for p in found if p.endswith("/shots") for shot in found[p]["results"]
    ]
    hits = {q: [hit["item_id"] for hit in server.get("/search", q=q)["results"]] for q in QUERIES}
    assert all(hits.values()), hits
    return {
        "token": server.token,
        "password": PASSWORD,
        "replies": found,
        "hits": hits,
        "files": {
            url: hashlib.sha256(server.api.get(server.url + url).content).hexdigest()
            for url in filter(None, urls)
        },
    }


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main(name):
    with tempfile.TemporaryDirectory() as scratch:
        server = Server(folder := Path(scratch), allow_private_urls="true").start()
        try:
            fill(server, folder)
            (folder / "answers.json").write_text(json.dumps(answers(server)))
        finally:
            server.stop()
        server.command("backup", folder / "backup")
        for file in server.data_dir.glob("*.db"):
            sqlite3.connect(file).execute("VACUUM").connection.close()
        with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz"), "x:xz") as packed:
            for part in ("answers.json", "data", "backup"):
                packed.add(folder / part, part, filter=without_owner)


if __name__ == "__main__":
    main(sys.argv[1])
