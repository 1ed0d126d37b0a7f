"""An analyst's work on one recording, in a browser."""

import csv
import io
import json

import docx
import pysubs2
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.recordings import RATE, read
from tests.builders import PICTURE, made_by_ffmpeg, quiet_file, recording

MARKUP = "=<b>&amp;</b> -->"


@pytest.fixture(scope="module")
def video(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("workbench")
    starts = recording(folder / "a.wav", 1, "es-school", 2, "es-water", 2, "es-coffee", 2)
    file = made_by_ffmpeg(folder / "Mercado.mp4", *PICTURE, "-i", folder / "a.wav", "-shortest")
    return server.finished(server.upload(file, language="es")), starts


def position(page):
    return page.evaluate("player.currentTime")


@pytest.mark.only_on("embedded")
def test_the_player_is_driven_from_the_keyboard(page, video):
    item, starts = video
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"/items/{item['id']}?q=summer")
    for part in (".wave", ".hits", "[class^=voice]"):
        assert page.locator(f"#timeline {part}").first.get_attribute("d").startswith("M")
    page.wait_for_function("() => player.readyState")
    for key in "nk>>cc":
        page.keyboard.press(key)
    assert (position(page), page.evaluate("player.playbackRate")) == (
        pytest.approx(starts[1], abs=0.7),
        1.5,
    )
    page.wait_for_function(
        "() => /water/i.test([...player.textTracks[0].activeCues].map((c) => c.text))"
    )
    page.keyboard.press("u")
    expect(page.locator("#news")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    assert float(link.partition("?t=")[2]) == pytest.approx(position(page), abs=0.15)
    page.keyboard.press("r")
    page.wait_for_function("(end) => player.currentTime > end", arg=starts[1] + 1.5)
    page.wait_for_function("(start) => player.currentTime < start", arg=starts[1] + 1)
    page.keyboard.press("ArrowDown")
    expect(page.locator(".line.current")).to_contain_text("café")
    expect(page.get_by_role("button", name="Loop")).to_have_attribute("aria-pressed", "false")


def test_correct_note_quote_rerun_and_export(server, page, video, tmp_path):
    item, starts = video
    path, first = f"/items/{item['id']}", server.segments(item["id"])[0]
    page.goto(f"{path}?t={starts[0]}")
    expect(page.locator(".line.current")).to_have_id(f"s{first['id']}")
    page.keyboard.press("e")
    corrected = first["text"].replace("escuela", f"ermita {MARKUP}")
    page.locator(".editor").get_by_label("Original").fill(corrected)
    theirs = {"version": first["version"], "english": "They walk to Toledo."}
    server.api.patch(f"{path}/segments/{first['id']}", json=theirs).raise_for_status()
    page.keyboard.press("Control+Enter")
    expect(page.locator(".editor .error")).to_contain_text("script changed this")
    page.get_by_label("Their voice").select_option("unknown")
    page.locator(".editor").get_by_role("button", name="Save").click()
    line = page.locator(f"#s{first['id']}")
    expect(line.locator(".label.stale")).to_have_text("Machine translation, out of date")
    [moment] = server.moments(item["id"], "ermita")
    assert moment["start"] == next(w["start"] for w in first["words"] if "escuela" in w["text"])
    assert (moment["english"], moment["english_stale"]) == (theirs["english"], True)

    def act(name):
        line.hover()
        line.get_by_role("button", name=name).click()

    act("Edit")
    page.get_by_label("I have checked the English").check()
    page.keyboard.press("Control+Enter")
    expect(line.locator(".label.verified")).to_be_visible()
    server.finished(item["id"])
    assert server.moments(item["id"], "place:toledo")[0]["english_kind"] == "verified"
    assert (
        server.get("/search", q="going to Toledo on foot", mode="meaning")["results"][0]["item_id"]
        == item["id"]
    )
    act("Note")
    page.locator("#note textarea").fill("Check the chapel")
    page.get_by_role("button", name="Add the note").click()
    expect(page.locator(".line.note")).to_contain_text("Note by analyst")
    assert server.moments(item["id"], "chapel")[0]["badge"] == "note"
    act("Quote")
    page.locator("#clip").get_by_label("Collection").select_option("")
    page.locator("#clip").get_by_label("Its name").fill("Pilgrims")
    page.locator("#clip").get_by_role("button", name="Add").click()
    expect(page.locator("#news")).to_have_text("Added to Pilgrims.")

    page.get_by_role("button", name="Rerun").click()
    page.locator("#rerun").get_by_label("Language").select_option("pt")
    page.locator("#rerun").get_by_role("button", name="Rerun").click()
    expect(page.locator("#rerun")).to_be_hidden()
    assert server.finished(item["id"])["status"] == "ready"
    kept, *rest = server.segments(item["id"])
    assert (kept["text"], kept["english_kind"], kept["gender"]) == (
        corrected,
        "verified",
        "unknown",
    )
    assert {each["language"] for each in rest} == {"pt"}
    assert rest[0]["start"] == pytest.approx(starts[1], abs=0.5)
    check_exports(server, item, kept)

    page.goto(f"{path}/history")
    for undone in ("Verified by", "ermita"):
        rows = page.locator("tr").count()
        page.locator("tr", has_text=undone).last.get_by_role("button", name="Undo").click()
        expect(page.locator("tr")).to_have_count(rows + 1)
    assert server.segments(item["id"])[0]["words"] == first["words"]
    page.goto("/collections")
    page.get_by_role("link", name="Pilgrims").click()
    expect(page.locator(".clip .original")).to_have_text(corrected)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export the report").click()
    report = docx.Document(io.BytesIO(download.value.path().read_bytes()))
    texts = [paragraph.text for paragraph in report.paragraphs]
    assert {corrected, "They walk to Toledo. (verified)", f"SHA-256: {item['sha256']}"} <= set(
        texts
    )
    assert len(report.inline_shapes) == 1
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the clip").click()
    assert len(read(download.value.path())) / RATE == pytest.approx(
        first["end"] - first["start"], abs=0.3
    )


def check_exports(server, item, kept):
    def exported(format, text="both"):
        asked = {"format": format, "text": text}
        return server.api.get(f"/items/{item['id']}/export", params=asked).raise_for_status()

    for format in ("srt", "vtt", "txt", "csv", "json", "ctm"):
        assert "verified" in exported(format).text, format
        assert "Toledo" not in exported(format, "original").text, format
        assert "ermita" not in exported(format, "english").text, format
    assert "<b>" not in exported("srt").text + exported("vtt").text
    assert pysubs2.SSAFile.from_string(exported("srt").text)[0].start == round(kept["start"] * 1000)
    assert kept in json.loads(exported("json").text)["segments"]
    rows = list(csv.DictReader(io.StringIO(exported("csv").content.decode("utf-8-sig"))))
    assert (kept["text"], "speech") in [(row["text"], row["kind"]) for row in rows]
    assert kept["text"] in [
        p.text for p in docx.Document(io.BytesIO(exported("docx").content)).paragraphs
    ]
    assert {len(line.split()) for line in exported("rttm").text.splitlines()} == {10}
    word = exported("ctm", "original").text.split("\n")[0].split()
    assert (float(word[2]), word[4]) == (kept["start"], kept["words"][0]["text"])


def test_a_batch_many_details_at_once_and_the_trash(server, page, tmp_path):
    files = [quiet_file(tmp_path, f"Reel {name}.wav") for name in ("one", "two")]
    (tmp_path / "m.csv").write_text(f"file,Shelf\nreel one.wav,{MARKUP}\n")
    page.goto("/batches")
    page.get_by_label("Files").set_input_files(files)
    page.get_by_label("Manifest").set_input_files(tmp_path / "m.csv")
    page.get_by_role("button", name="Send the batch").click()
    page.wait_for_url("/batches/*")
    expect(page.locator(".page-head .status")).to_have_text("Ready")

    def pick_both(button):
        page.goto("/")
        for name in ("one", "two"):
            page.get_by_label(f"Select Reel {name}").check()
        page.get_by_role("toolbar").get_by_role("button", name=button).click()

    pick_both("Edit details")
    page.get_by_label("Add keywords").fill("cellar, damp")
    page.get_by_label("Open to").fill("nobody such")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#edit-many .error")).to_have_text("There is no user named 'nobody such'.")
    page.get_by_label("Open to").fill("script")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Restricted")).to_have_count(2)
    pick_both("Add to a collection")
    page.locator("#collect-many").get_by_label("Collection").select_option("")
    page.get_by_label("Its name").fill("Reels")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator(".clip")).to_have_count(2)
    pick_both("Delete")
    page.get_by_role("button", name="Move to the trash").click()
    warnings = []
    page.on("dialog", lambda dialog: (warnings.append(dialog.message), dialog.accept()))
    page.locator("tr", has_text="Reel two").get_by_role("button", name="Purge").click()
    expect(page.get_by_text("Reel two")).to_have_count(0)
    assert "cited in 1 collection" in warnings[0]
    page.locator("tr", has_text="Reel one").get_by_role("button", name="Restore").click()
    expect(page.locator("#details")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Edit details").click()
    page.get_by_label("Title", exact=True).fill("Reel uno")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("h1")).to_have_text("Reel uno")
    assert [hit["title"] for hit in server.get("/search", q="cellar damp")["results"]] == [
        "Reel uno"
    ]


def test_an_administrator_adds_a_user_and_makes_a_token(server, page):
    page.goto("/users")
    page.get_by_label("Name", exact=True).fill("Noor")
    page.get_by_label("First password").fill("another long password")
    page.get_by_role("button", name="Add the user").click()
    page.locator("tr", has_text="Noor").get_by_role("button", name="Disable").click()
    expect(page.locator("tr", has_text="Noor")).to_contain_text("Disabled")
    page.goto("/account")
    page.get_by_label("What it is for").fill("Nightly")
    page.get_by_role("button", name="Make a token").click()
    expect(page.get_by_label("The token")).to_be_visible()
    bearer = {"Authorization": f"Bearer {page.get_by_label('The token').input_value()}"}
    assert server.api.get("/me", headers=bearer).json()["name"] == "analyst"


@pytest.mark.only_on("embedded")
def test_no_page_has_a_serious_accessibility_fault_or_overflows_a_phone(server, page, video):
    item = f"/items/{video[0]['id']}"
    batch = page.request.post(
        "/api/v1/batches",
        multipart={"file": {"name": "a.txt", "mimeType": "text/plain", "buffer": b"Water."}},
    ).json()
    collection = page.request.post("/api/v1/collections", data={"name": "Checks"}).json()["id"]
    page.request.post(
        f"/api/v1/collections/{collection}/clips",
        data={"item_id": video[0]["id"], "start": 0, "end": 9},
    )
    everywhere = [
        f"{item}?q=water",
        "/search?q=water",
        "/",
        f"/collections/{collection}",
        f"/batches/{batch['id']}",
    ]
    plain = [
        f"{item}/history",
        f"/items/{batch['items'][0]['id']}",
        "/upload",
        "/batches",
        "/collections",
        "/voices",
        "/inbox",
    ]
    plain += [
        "/trash",
        "/account",
        "/users",
        "/audit",
        "/webhooks",
        "/operations",
        "/search/list",
        "/lexicon?q=a*",
        "/lexicon/languages",
        "/live",
        "/glossary",
        "/nowhere",
    ]
    faults = []
    for theme, width, paths in (("dark", 1400, everywhere), ("light", 375, everywhere + plain)):
        page.get_by_role("button", name="Menu").click()
        page.get_by_label("Theme").select_option(theme)
        page.set_viewport_size({"width": width, "height": 800})
        for path in paths:
            page.goto(path)
            assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == theme
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path
            found = Axe().run(page).response["violations"]
            serious = [v for v in found if v["impact"] in ("serious", "critical")]
            faults += [(theme, path, v["id"], v["nodes"][0]["html"][:120]) for v in serious]
    assert faults == []


def test_a_rerun_of_a_document_keeps_its_corrected_page(server, tmp_path):
    (tmp_path / "a.txt").write_text("One tern. Two terns.\fThree terns.")
    item = f"/items/{server.finished(item_id := server.upload(tmp_path / 'a.txt'))['id']}"
    first, second, third = server.segments(item_id)
    server.api.patch(f"{item}/segments/{second['id']}", json={"version": 0, "text": "Two gulls."})
    server.api.post(f"{item}/rerun", json={"language": "en"}).raise_for_status()
    assert server.finished(item_id)["pages"] == 2
    again = server.segments(item_id)
    assert [each["text"] for each in again] == ["One tern.", "Two gulls.", "Three terns."]
    assert (again[0]["id"] == first["id"], again[2]["id"] == third["id"]) == (True, False)
