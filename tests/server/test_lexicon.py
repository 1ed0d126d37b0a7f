import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import expect

from archive.lexicon import download
from benchmarks.server import eventually
from tests.dumps import write_dump


@pytest.fixture
def mirror(tmp_path):
    """Its newest dump is unfinished, and it hangs up halfway through each file's first download."""
    files = {f"/eswiki/20260101/{f.name}": f.read_bytes() for f in write_dump(tmp_path / "mirror")}
    sums = "".join(f"{hashlib.sha1(d).hexdigest()}  {p.split('/')[-1]}\n" for p, d in files.items())
    pages = {"/eswiki/": '<a href="20260101/"><a href="20260120/"><a href="latest/">'}
    pages["/eswiki/20260101/eswiki-20260101-sha1sums.txt"] = sums
    starts = []

    class Mirror(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers.get("range", "bytes=0-")[6:-1])
            data = files.get(self.path, pages.get(self.path, "").encode())[start:]
            self.send_response(404 if not data else 206 if start else 200)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            is_file = self.path in files
            starts.extend([start] * is_file)
            self.wfile.write(data[:100] if is_file and not start else data)

    with HTTPServer(("127.0.0.1", 0), Mirror) as http:
        threading.Thread(target=http.serve_forever).start()
        yield f"http://127.0.0.1:{http.server_port}", starts
        http.shutdown()


def test_a_broken_download_is_resumed(mirror, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "PAUSES_S", (0,))
    files = download.download_dump(mirror[0], "es", tmp_path / "here", lambda *_: None)
    assert [f.read_bytes() for f in files] == [
        (tmp_path / "mirror" / f.name).read_bytes() for f in files
    ]
    assert mirror[1] == [0, 100, 0, 100]


def test_from_an_import_to_search_hover_and_own_pairs(server, page, tmp_path):
    (tmp_path / "a.txt").write_text("وصل الرئيس بشار إلى موسكو أمس وطلب ماء ثم زار قرية زرقبان.")
    item = f"/items/{server.finished(server.upload(tmp_path / 'a.txt'))['id']}"
    write_dump(tmp_path / "dumps" / "deep")
    assert "13 pairs from 11 links" in server.command("lexicon", "import", tmp_path).stdout
    expected = {
        "source": "Moscow",
        "target": "Moscú",
        "from": "en",
        "to": "es",
        "count": 1,
        "split": 0,
    }
    [pair] = server.get("/lexicon", q="moscow", **{"from": "English"})["results"]
    assert expected.items() <= pair.items()
    assert json.loads(server.command("lexicon", "lookup", "*scow", "--json").stdout)["results"] == [
        pair
    ]

    page.goto("/lexicon/languages")
    expect(page.locator("tr", has_text="Spanish")).to_contain_text("2026-01-01")
    page.get_by_label("Title", exact=True).fill("Zarqaban")
    page.get_by_label("Translation").fill("زرقبان")
    page.get_by_label("Into").fill("ar")
    page.get_by_role("button", name="Add the pair").click()
    expect(page.get_by_text("Own pairs: 1")).to_be_visible()
    page.goto("/lexicon")
    page.get_by_label("Title, with").fill("Moscow")
    page.get_by_label("To", exact=True).fill("zh")
    page.get_by_role("button", name="Look up").click()
    expect(page.locator("tbody tr")).to_contain_text("莫斯科")

    def names():
        return {each["name"] for each in server.get(f"{item}/entities")["results"]}

    eventually(lambda: {"Moscow", "Zarqaban"} <= names())
    server.finished(item.removeprefix("/items/"))
    assert server.moments(item.removeprefix("/items/"), "place:moscow")
    page.goto("/search?q=Moscow+Zarqaban")
    page.get_by_role("link", name="Page 1").click()
    titles = page.locator(".original .known")
    expect(titles).to_have_text(["موسكو", "زرقبان"])
    expect(titles.first).to_have_attribute("title", "Moscow")
    page.goto("/search?q=transcript:Moscow+OR+document:Moscow")
    page.locator(".additions").get_by_role("link", name="موسكو").click()
    expect(page.locator("h1")).to_have_text("No results")
    server.command("lexicon", "remove", "es")
    server.api.delete(f"/lexicon/pairs/{server.get('/lexicon/pairs')['results'][0]['id']}")
    assert server.get("/lexicon", q="*")["total"] == 0
