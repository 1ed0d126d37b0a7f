"""Each limit refuses quickly and says why, and a full disk loses nothing."""

import io
import struct
import subprocess
import zipfile
import zlib

import pypdfium2
import pytest
from sqlalchemy import event

from archive.accounts import create_api_token
from archive.errors import TooLargeError
from tests.builders import client_of, made_by_ffmpeg, opened
from workers.children import python_module
from workers.documents.formats import document_format
from workers.media.probe import probe

CAPS = (f"--data={2**29}", "--cpu=10")


def client(archive, name="ana"):
    with archive.database.write() as db:
        return client_of(archive, create_api_token(db, name))


def huge_picture():
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    head = chunk(b"IHDR", struct.pack(">2I5B", 60_000, 60_000, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(bytes(10**6)))


def endless_pdf():
    document = pypdfium2.PdfDocument.new()
    for _ in range(50_001):
        pypdfium2.raw.FPDF_ClosePage(pypdfium2.raw.FPDFPage_New(document, 0, 10, 10))
    document.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "make", "cause"),
    [("picture", huge_picture, "250 million pixels"), ("pdf", endless_pdf, "50,000 pages")],
)
def test_a_document_past_its_limit_is_refused_in_little_memory_and_time(
    tmp_path, kind, make, cause
):
    (tmp_path / "file").write_bytes(make())
    with (tmp_path / "file").open("rb") as file:
        command = ["prlimit", *CAPS, *python_module("workers.documents", kind)]
        assert cause in subprocess.run(command, stdin=file, capture_output=True, text=True).stdout


def test_an_office_file_that_unpacks_too_far_is_refused_unopened():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as zipped:
        zipped.writestr("word/document.xml", "x")
        zipped.infolist()[0].file_size = 3 * 10**9
    with pytest.raises(TooLargeError, match="2 GB"):
        document_format(io.BytesIO(file.getvalue()), "a.docx")


def test_a_video_with_too_many_pixels_is_refused(tmp_path):
    picture = ("-f", "lavfi", "-i", "color=size=8200x8200", "-frames:v", "1", "-c:v", "mjpeg")
    with pytest.raises(TooLargeError, match="8192 x 8192"):
        probe(opened(made_by_ffmpeg(tmp_path / "a.avi", *picture)), 48)


def test_a_small_kind_of_file_is_refused_by_its_stated_length(archive):
    asked = {"headers": {"Content-Length": str(10**9)}}
    for path in ("/items/ab/captions", "/lexicon/pairs/import", "/drafts/ab/submit"):
        refusal = client(archive).post(f"/api/v1{path}", **asked)
        assert (refusal.status_code, "20 MB" in refusal.json()["detail"]) == (413, True)


def test_too_many_requests_are_refused_for_that_user_alone(open_archive, stack):
    ana = client(archive := open_archive(stack, max_requests_per_minute=5))
    *allowed, refusal = (ana.get("/api/v1/me") for _ in range(6))
    assert {reply.status_code for reply in allowed} == {200}
    assert (refusal.status_code, "limit of 5 requests" in refusal.json()["detail"]) == (429, True)
    assert 0 < int(refusal.headers["retry-after"]) <= 60
    assert ana.get("/api/v1/me", headers=client(archive, "ben").headers).status_code == 200


def test_a_full_database_disk_is_named_and_loses_nothing(open_archive):
    ana = client(archive := open_archive("embedded"))
    ana.patch("/api/v1/glossary", json={"add": ["Kandahar"]}).raise_for_status()

    def no_more_pages(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")

    many = {"add": [f"term {number}" for number in range(5000)]}
    event.listen(archive.database.engine, "checkout", no_more_pages)
    refusal = ana.patch("/api/v1/glossary", json=many)
    assert (refusal.status_code, "disk is full" in refusal.json()["detail"]) == (507, True)
    assert ana.get("/api/v1/glossary").json()["results"] == ["Kandahar"]
    event.remove(archive.database.engine, "checkout", no_more_pages)
    archive.database.engine.dispose()
    assert ana.patch("/api/v1/glossary", json=many).json()["total"] == 5001
