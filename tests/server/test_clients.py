"""Other people's clients: tus, OpenAI's, and one that reads only the OpenAPI description."""

import base64
import socket
import subprocess
import sys

import httpx2
import openai
import pysubs2
import pytest
from playwright.sync_api import expect
from tusclient.client import TusClient

from benchmarks.server import eventually
from tests.builders import quiet_file, recording

TUS = {"Tus-Resumable": "1.0.0"}


def test_a_stock_tus_client_resumes_after_a_dropped_connection(server, tmp_path):
    data = (file := quiet_file(tmp_path, seconds=100)).read_bytes()
    client = TusClient(f"{server.url}/api/v1/uploads", {"Authorization": f"Bearer {server.token}"})
    first = client.uploader(
        str(file), chunk_size=500_000, metadata={"filename": "采访.wav", "source": "Relay"}
    )
    first.upload_chunk()
    url = httpx2.URL(first.url)
    with socket.create_connection((url.host, url.port)) as connection:
        connection.sendall(
            f"PATCH {url.path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {server.token}\r\n"
            "Tus-Resumable: 1.0.0\r\nUpload-Offset: 500000\r\nContent-Length: 2000000\r\n"
            "Content-Type: application/offset+octet-stream\r\n\r\n".encode()
            + data[500_000:1_700_000]
        )
        eventually(lambda: server.get(first.url)["offset"] > 1_500_000)
    stale = TUS | {"Upload-Offset": "500000", "Content-Type": "application/offset+octet-stream"}
    assert server.api.patch(url, content=b"x", headers=stale).status_code == 409
    second = client.uploader(str(file), url=first.url, chunk_size=500_000, retries=2, retry_delay=0)
    assert second.offset > 1_500_000
    second.upload()
    item = server.finished(server.get(first.url)["item_id"])
    assert (item["title"], item["source"], item["status"]) == ("采访", "Relay", "ready")
    assert server.api.get(f"/items/{item['id']}/original").content == data


def test_a_refused_or_abandoned_upload_leaves_nothing(server):
    def begin(length):
        named = {"Upload-Metadata": f"filename {base64.b64encode(b'a.mp4').decode()}"}
        return server.api.post("/uploads", headers=TUS | named | {"Upload-Length": str(length)})

    assert begin(10**9).status_code == 413
    refused, abandoned = (server.url + begin(99).headers["location"] for _ in range(2))
    piece = TUS | {"Upload-Offset": "0", "Content-Type": "application/offset+octet-stream"}
    assert server.api.patch(refused, content=bytes(100), headers=piece).status_code == 413
    assert server.api.patch(refused, content=bytes(99), headers=piece).status_code == 415
    assert server.api.delete(abandoned, headers=TUS).status_code == 204
    for url in (refused, abandoned):
        assert server.api.head(url, headers=TUS).status_code == 404
        assert list(server.data_dir.glob(f"media/*/{url.rpartition('/')[2]}")) == []


@pytest.mark.only_on("embedded")
def test_the_browser_resumes_past_a_small_proxy_limit_and_a_reload(server, page, tmp_path):
    file, offsets, is_down = quiet_file(tmp_path, seconds=150), [], [False]

    def proxy(route):
        request = route.request
        offset = int(request.headers.get("upload-offset", -1))
        if request.method == "PATCH":
            offsets.append(offset)
            if len(offsets) <= 2:
                return route.fulfill(status=413)
            is_down[0] = len(offsets) == 4
        return route.abort() if is_down[0] else route.continue_()

    page.route("**/uploads/*", proxy)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/upload")
    page.set_input_files("#files", file)
    expect(page.locator(".state")).to_contain_text("No connection: it will go on from 43%")
    page.reload()
    is_down[0] = False
    page.set_input_files("#files", file)
    page.get_by_role("button", name="Add to the library").click()
    page.wait_for_url("/items/*")
    assert offsets == [0, 0, 0, 2**21, 2**21]
    assert server.api.get(f"{httpx2.URL(page.url).path}/original").content == file.read_bytes()


@pytest.mark.filterwarnings("ignore:deprecated")
def test_the_openai_client_transcribes_and_translates(server, tmp_path):
    [start] = recording(file := tmp_path / "a.wav", 2, "es-water")
    audio, before = (
        openai.OpenAI(base_url=f"{server.url}/v1", api_key=server.token).audio,
        server.get("/items")["total"],
    )
    timed = {"response_format": "verbose_json", "timestamp_granularities": ["word"]}
    heard = audio.transcriptions.create(model="whisper-1", file=file, **timed)
    assert (heard.language, "agua" in heard.text) == ("spanish", True)
    assert heard.words[0].start == pytest.approx(start, abs=0.5)
    cues = audio.translations.create(model="whisper-1", file=file, response_format="srt")
    [first, *_] = pysubs2.SSAFile.from_string(cues)
    assert ("water" in cues.lower(), first.start / 1000) == (True, pytest.approx(start, abs=0.5))
    with pytest.raises(openai.APIStatusError, match="not in a video or audio format"):
        audio.transcriptions.create(model="whisper-1", file=("a.mp3", b"Dear all"))
    assert server.get("/items")["total"] == before


@pytest.mark.only_on("embedded")
def test_the_api_docs_are_complete_and_need_no_other_host(server, page):
    operations = [
        each for path in server.get("/openapi.json")["paths"].values() for each in path.values()
    ]
    assert [each["operationId"] for each in operations if not each.get("description")] == []
    page.goto("/docs")
    expect(page.locator(".opblock")).to_have_count(len(operations))


@pytest.mark.only_on("full")
def test_schemathesis_finds_no_server_error(server, signed_in_as, tmp_path):
    """As an analyst, on real ids. That role can't add webhooks, so no made-up host is called."""
    user = signed_in_as("analyst")
    token = user.post("/tokens", json={}).json()["token"]
    files = {"file": quiet_file(tmp_path, seconds=3).read_bytes()}
    batch = user.post("/batches", files=files, data={"readers": "me"}).json()
    item_id = batch["items"][0]["id"]
    eventually(lambda: user.get(f"/items/{item_id}").json()["status"] == "ready")
    note = user.post(f"/items/{item_id}/notes", json={"start": 1, "text": "a"}).json()
    collection = user.post("/collections", json={"name": "a"}).json()
    ids = {
        "item_id": item_id,
        "batch_id": batch["id"],
        "segment_id": note["id"],
        "collection_id": collection["id"],
    }
    settings = "".join(f'"path.{name}" = {value!r}\n' for name, value in ids.items())
    (tmp_path / "schemathesis.toml").write_text(f"[parameters]\n{settings}")
    options = "--checks not_a_server_error --phases fuzzing --max-examples 8 --seed 1"
    options += " --generation-database none"
    # These would end the run's own subjects, or fill the shared archive with work.
    spared = "delete_item|delete_collection|rerun_item|save_search|change_password|add_own_pair"
    spared += "|change_glossary|start_microphone"
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{server.url}/api/v1/openapi.json",
        "--url",
        server.url,
    ]
    command += [
        "-H",
        f"Authorization: Bearer {token}",
        "--exclude-operation-id-regex",
        spared,
        *options.split(),
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr
