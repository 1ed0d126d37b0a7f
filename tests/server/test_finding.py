"""Documents, and the search page, with the real text models."""

import csv
import io

import docx
import pytest
from playwright.sync_api import expect

from benchmarks.server import eventually
from tests import papers

URDU = "شدید بارشوں کے بعد دریا میں سیلاب آ گیا اور کئی گاؤں ڈوب گئے۔"


def upload_text(server, folder, name, text, **details):
    (folder / name).write_text(text)
    return server.finished(server.upload(folder / name, **details))


def test_a_hit_in_a_document_opens_at_its_page_beside_its_english(server, page, tmp_path):
    document = docx.Document()
    for number in range(1, 23):
        document.add_paragraph(f"Chapter {number} is about nothing much.")
        document.add_page_break()
    document.add_paragraph(
        "Teresa compró un caballo. Pedro vendió su casa. Los niños están en Lima."
    )
    document.save(tmp_path / "a.docx")
    item = server.finished(server.upload(tmp_path / "a.docx"))
    assert (item["status"], item["kind"], item["languages"]) == ("ready", "document", ["en", "es"])
    translated = [segment["english"] for segment in server.segments(item["id"])[22:]]
    assert [
        name in text for name, text in zip(("Teresa", "Pedro", "Lima"), translated, strict=True)
    ] == [True] * 3
    page.goto("/search?q=horses")
    page.get_by_role("link", name="Page 23").click()
    expect(page.locator(".line:target")).to_be_in_viewport()
    expect(page.locator(".line:target .original")).to_have_text("Teresa compró un caballo.")
    expect(page.locator(".line:target .english mark")).to_have_text("horse")


def test_an_encrypted_document_fails_and_says_why(server, tmp_path):
    (tmp_path / "a.pdf").write_bytes(papers.locked_pdf())
    item = server.finished(server.upload(tmp_path / "a.pdf"))
    assert (item["status"], "is encrypted" in item["stages"][0]["error"]) == ("failed", True)


def test_english_finds_what_has_no_translation_by_its_meaning(server, tmp_path):
    item = upload_text(server, tmp_path, "a.txt", URDU, source="Gazette")
    if not server.segments(item["id"])[0]["english"]:
        assert item["status"] == "partial"
        assert "no text model for Urdu" in server.stage(item["id"], "translate")["error"]
        assert server.get("/search", q="x")["coverage"]["without_english"] >= 1
    assert server.moments(item["id"], "سیلاب")
    twin = upload_text(
        server, tmp_path, "b.txt", "Heavy rain made the river flood several villages."
    )
    upload_text(
        server,
        tmp_path,
        "c.txt",
        "The orchestra will rehearse the opera on Tuesday.",
        source="Gazette",
    )
    [hit] = server.get(
        "/search", q="villages under water after storm source:gazette", mode="meaning"
    )["results"]
    assert (hit["item_id"], hit["matched_by"]) == (item["id"], ["meaning"])
    alike = server.get("/search", like=hit["moments"][0]["segment_id"])["results"]
    assert alike[0]["item_id"] == twin["id"]


def test_the_search_page_from_a_form_to_an_alert(server, page, tmp_path):
    many = "\n".join(f"Quarry report number {n} is filed." for n in range(9))
    upload_text(server, tmp_path, "a.txt", many, title="=1+1 ledger", recorded="2019-05-01")
    upload_text(server, tmp_path, "b.txt", "The quarry is closed.", recorded="2023")
    upload_text(server, tmp_path, "c.txt", "A quarry with no date.")
    page.goto("/search")
    page.get_by_text("Advanced search").click()
    page.get_by_label("Any of these words").fill("quarry R&D")
    page.get_by_label("Recorded from").fill("2019-01-01")
    page.get_by_role("button", name="Search", exact=True).click()
    expect(page.get_by_role("searchbox")).to_have_value('(quarry OR "R&D") recorded:2019-01-01..')
    expect(page.get_by_text("left out 1 matching item")).to_be_visible()
    page.locator(".histogram a").first.click()
    page.get_by_role("button", name="All 9 moments").click()
    expect(page.locator("a.moment")).to_have_count(9)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    rows = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert [(row["title"], row["page"]) for row in rows] == [("'=1+1 ledger", "1")] * 9

    page.goto("/search?q=quary")
    page.get_by_role("link", name="quarry", exact=True).click()
    page.get_by_role("button", name="Save and alert me").click()
    page.wait_for_url("/inbox")
    upload_text(server, tmp_path, "d.txt", "Another quarry opens.")
    page.reload()
    expect(page.locator(".hit mark")).to_have_text("quarry")
    expect(page.get_by_role("link", name="Inbox")).to_have_attribute("data-count", "1")
    page.get_by_role("button", name="Mark as read").click()
    expect(page.get_by_role("link", name="Inbox")).to_have_attribute("data-count", "")
    page.get_by_role("searchbox").fill("the quar")
    page.get_by_role("button", name="the quarry").click()
    expect(page.locator("h1")).to_have_text("1 result")

    page.goto("/search/list")
    page.get_by_label("One query on each line").fill("quarry\n\nzebu\nkind:film")
    page.get_by_role("button", name="Search all").click()
    expect(page.locator("tbody tr")).to_contain_text(["4", "0", "takes video"])


def test_a_list_of_queries_and_a_saved_search_over_rest(server, tmp_path):
    saved = server.api.post("/searches", params={"q": "Qadhafi", "sounds_like": True}).json()
    item = upload_text(server, tmp_path, "a.txt", "Colonel Gaddafi spoke. Later Gaddafi left.")
    [alert] = eventually(lambda: server.get("/alerts")["results"])
    assert (alert["item_id"], alert["search"]) == (item["id"], saved)
    assert server.api.get(f"/items/{item['id']}/moments?{saved['parameters']}").json()["total"] == 2
    answers = server.api.post("/search/many", json={"queries": ["gaddafi", "zebu", '"']}).json()
    assert [(a["total"], bool(a["error"])) for a in answers["results"]] == [
        (1, False),
        (0, False),
        (0, True),
    ]
    assert server.api.delete(f"/searches/{saved['id']}").status_code == 204
    assert server.get("/alerts")["total"] == 0


@pytest.mark.only_on("embedded")
def test_every_sentence_and_heading_gets_english_of_its_own_and_none_loops(server, tmp_path):
    sentences = "Pedro vive en Lima. Carmen trabaja en Madrid. Lucas estudia en Quito."
    headings = ["INICIO", "NOTICIAS DEL MUNDO", "DEPORTES Y SALUD", "TRABAJA CON NOSOTROS"]
    (tmp_path / "a.txt").write_text("\n\n".join([sentences, *headings]))
    item_id = server.finished(server.upload(tmp_path / "a.txt", language="es"))["id"]
    segments = server.segments(item_id)
    for name, segment in zip(("Lima", "Madrid", "Quito"), segments, strict=False):
        assert name in segment["english"]
    assert len(segments) == 7
    assert all(0 < len(each["english"]) < 3 * len(each["text"]) + 10 for each in segments)
