"""Markup in anything that a user gives stays text, on every page and in every export."""

import csv
import io

import pytest

from tests.builders import recording

MARKUP = "\"'><img src=x onerror=alert(1)><i id=own>{{7*7}}</script>zebra"


@pytest.mark.only_on("embedded")
def test_markup_stays_text_everywhere(server, page, tmp_path):
    def send(method, path, **request):
        reply = page.request.fetch(f"/api/v1{path}", method=method, **request)
        assert reply.ok, reply.text()
        return reply.json() if reply.body() else None

    def upload(name, content):
        file = {"name": name, "mimeType": "text/plain", "buffer": content}
        described = dict.fromkeys(("name", "source", "keywords"), MARKUP)
        batch = send("POST", "/batches", multipart={"file": file} | described)
        return batch["id"], server.finished(batch["items"][0]["id"])["id"]

    saved = send("POST", "/searches", params={"q": "zebra", "name": MARKUP})
    recording(tmp_path / "a.wav", "john-garden")
    batch_id, spoken = upload(f"{MARKUP.replace('/', '')}.wav", (tmp_path / "a.wav").read_bytes())
    _, written = upload("a.txt", f"=1+1 {MARKUP}".encode())
    first, item = server.segments(spoken)[0], f"/items/{spoken}"
    both = {"version": 0, "text": MARKUP, "english": MARKUP}
    send("PATCH", f"{item}/segments/{first['id']}", data=both)
    send("PATCH", item, data={"title": MARKUP, "extra": {MARKUP: MARKUP}})
    send("POST", f"{item}/notes", data={"start": 0, "text": MARKUP})
    voice = send("PATCH", f"{item}/speakers/1", data={"name": MARKUP})["voice_id"]
    collection = send("POST", "/collections", data={"name": MARKUP, "description": MARKUP})["id"]
    clip = {"item_id": spoken, "start": 0, "end": 9, "comment": MARKUP}
    send("POST", f"/collections/{collection}/clips", data=clip)
    send("PATCH", "/glossary", data={"add": [MARKUP]})
    source = {"url": "http://127.0.0.1:9/", "name": MARKUP, "enabled": False}
    stream = send("POST", "/streams", data=source)["id"]
    server.finished(spoken)

    paths = ["/", "/search?q=zebra", "/inbox", "/voices", f"/voices/{voice}", "/glossary"]
    paths += [f"{item}?q=zebra", f"{item}/history", f"/items/{written}?q=zebra", "/batches"]
    paths += [f"/batches/{batch_id}", f"/collections/{collection}", "/live", f"/live/{stream}"]
    for path in paths:
        page.goto(path)
        assert "<img src=x onerror=alert(1)>" in page.locator("body").text_content(), path
        assert page.locator("img[src=x], #own").count() == 0, path
    rows = csv.DictReader(io.StringIO(server.api.get(f"/items/{written}/export?format=csv").text))
    assert next(rows)["text"].startswith("'=1+1")
    for format in ("srt", "vtt"):
        assert "<img" not in server.api.get(f"{item}/export?format={format}&text=both").text
    name = server.api.get(f"{item}/export").headers["content-disposition"]
    assert not set(name.partition("''")[2]) & set("\"'<>/;")

    send("PATCH", "/glossary", data={"remove": [MARKUP]})
    for path in (f"/searches/{saved['id']}", f"/collections/{collection}", f"/streams/{stream}"):
        send("DELETE", path)
    for item_id in (spoken, written):
        send("DELETE", f"/items/{item_id}?purge=true")
