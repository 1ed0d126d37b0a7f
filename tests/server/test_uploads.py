import os
import socket
from urllib.parse import quote

import httpx2
import pytest

from benchmarks.server import eventually
from tests.builders import PICTURE, TONE, made_by_ffmpeg, quiet_file


def stored(server):
    return set(server.data_dir.glob("media/*/*")) | set(server.data_dir.glob("spool/*"))


def test_an_upload_is_described_and_found_by_its_details(server, tmp_path):
    dated = ("-t", "2", "-metadata", "creation_time=2020-05-06T07:08:09Z")
    video = made_by_ffmpeg(tmp_path / "a.mp4", *PICTURE, *TONE, *dated)
    response = server.send(video, title="Quay", source="Harbour watch", keywords="dock; crane")
    assert response.status_code == 201
    item = server.finished(response.json()["id"])
    assert (item["status"], item["kind"], item["language"]) == ("ready", "video", None)
    assert (item["recorded"], item["keywords"]) == ("2020-05-06T07:08:09+00:00", ["dock", "crane"])
    assert item["duration"] == pytest.approx(2, abs=0.1)
    fields = [moment["field"] for moment in server.moments(item["id"], "quay source:watch cranes")]
    assert fields == ["title", "source", "keywords"]
    part = server.api.get(server.url + item["playback_url"], headers={"Range": "bytes=4-7"})
    assert (part.status_code, part.content) == (206, b"ftyp")


def test_the_same_bytes_again_keep_both_arrivals_and_are_not_processed_again(server, tmp_path):
    file = quiet_file(tmp_path, "采访 ١.wav")
    first = server.finished(server.upload(file, source="Courier"))
    before = stored(server)
    again = server.send(file.rename(tmp_path / "گزارش.wav"), source="Intercept")
    assert (again.status_code, again.json()["id"]) == (200, first["id"])
    item = server.finished(first["id"])
    assert [(a["filename"], a["source"]) for a in item["arrivals"]] == [
        ("采访 ١.wav", "Courier"),
        ("گزارش.wav", "Intercept"),
    ]
    assert item["stages"] == first["stages"]
    assert stored(server) <= before
    assert server.moments(item["id"], "采访 گزارش source:intercept")
    download = server.api.get(f"/items/{item['id']}/original")
    assert download.content == (tmp_path / "گزارش.wav").read_bytes()
    assert quote("采访 ١.wav") in download.headers["content-disposition"]


def cut_before_its_index(path):
    made_by_ffmpeg(path, *PICTURE, "-t", "2")
    os.truncate(path, path.stat().st_size // 2)


@pytest.mark.parametrize(
    ("make", "status", "cause"),
    [
        (lambda path: path.write_bytes(b""), 422, "empty"),
        (lambda path: path.write_text("Dear all,\n" * 50), 415, "not in a video or audio format"),
        (lambda path: path.write_bytes(b"\x1f\x8b\x08" + bytes(99)), 415, "GZ files are not"),
        (
            lambda path: path.write_bytes(b"RIFF\0\0\0\0WAVE" + bytes(99)),
            422,
            "WAV file is damaged",
        ),
        (cut_before_its_index, 422, "cut off before its index"),
        (lambda path: path.write_bytes(bytes(20_000_001)), 413, "limit of 20.0 MB"),
        (lambda path: path.write_bytes(bytes(25_000_000)), 413, "limit of 20.0 MB"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_nothing(server, tmp_path, make, status, cause):
    make(tmp_path / "a.mp4")
    before = stored(server), server.get("/items")["total"]
    response = server.send(tmp_path / "a.mp4")
    assert (response.status_code, cause in response.json()["detail"]) == (status, True)
    assert stored(server) <= before[0]
    assert (server.get("/items")["total"], server.get("/drafts")["total"]) == (before[1], 0)


def test_a_body_of_unstated_length_is_held_to_the_limit_too(server):
    def body():
        yield b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        yield from [bytes(10**6)] * 22

    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    response = server.api.post("/items", content=body(), headers=headers)
    assert (response.status_code, "20.0 MB" in response.json()["detail"]) == (413, True)


def test_a_dropped_connection_leaves_nothing(server):
    before = stored(server)
    with socket.create_connection(("127.0.0.1", httpx2.URL(server.url).port)) as connection:
        connection.sendall(
            f"POST /api/v1/items HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {server.token}\r\n"
            "Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 9000000\r\n\r\n"
            '--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'.encode()
            + bytes(3 * 10**6)
        )
    assert server.get("/drafts")["total"] == 0
    assert stored(server) <= before


def test_bad_details_or_a_second_file_are_refused_whole(server, tmp_path):
    file, before = quiet_file(tmp_path), stored(server)
    assert "'Elvish'" in server.send(file, language="Elvish").json()["detail"]
    two = [("file", ("a.wav", file.read_bytes()))] * 2
    assert "2 files" in server.api.post("/items", files=two).json()["detail"]
    assert "file" in server.api.post("/items", data={"title": "x"}).json()["detail"]
    assert stored(server) <= before


def test_purging_removes_the_item_its_files_and_its_hits(server, tmp_path):
    item_id = server.finished(server.upload(quiet_file(tmp_path), title="ephemeral"))["id"]
    assert server.get("/search", q="ephemeral")["total"] == 1
    assert server.api.delete(f"/items/{item_id}?purge=true").status_code == 204
    assert server.api.get(f"/items/{item_id}").status_code == 404
    assert list(server.data_dir.glob(f"media/*/{item_id}")) == []
    assert server.get("/search", q="ephemeral")["total"] == 0
    eventually(lambda: not server.get("/search", q="ephemeral")["facets"]["kind"])
