import threading

import pytest
from prometheus_client.parser import text_string_to_metric_families

from archive.media_folder import MARKER
from benchmarks.server import Server, eventually
from tests.builders import PICTURE, TONE, made_by_ffmpeg, quiet_file


def test_the_metrics_and_the_page_show_queues_failures_and_speed(server, tmp_path):
    server.finished(server.upload(quiet_file(tmp_path, seconds=5)))
    families = text_string_to_metric_families(server.api.get(f"{server.url}/metrics").text)
    values = {(s.name, *sorted(s.labels.values())): s.value for f in families for s in f.samples}
    assert values["haystack_jobs", "done", "probe"] >= 1
    assert values["haystack_jobs", "failed", "probe"] == 0
    assert values["haystack_queue_depth", "speech"] == 0
    assert 0 < values["haystack_real_time_factor", "probe"] < 50
    page = server.api.get(f"{server.url}/operations").text
    assert "Speech by openai/whisper-small" in page
    assert "Fault" not in page


def test_search_keeps_answering_through_a_reindex(server, tmp_path):
    for number in range(3):
        server.finished(server.upload(quiet_file(tmp_path), title=f"steadfast {number}"))
    totals, done = set(), threading.Event()

    def keep_searching():
        while not done.wait(0.02):
            totals.add(server.api.get("/search?q=steadfast").json().get("total"))

    (searcher := threading.Thread(target=keep_searching)).start()
    try:
        printed = server.command("reindex").stdout
    finally:
        done.set()
        searcher.join()
    # It also counts other users' restricted items, and the trash.
    assert (totals, int(printed.split()[1]) >= server.get("/items")["total"]) == ({3}, True)


def test_a_missing_mount_refuses_uploads_plainly_and_harms_nothing(server, tmp_path):
    marker = server.data_dir / "media" / MARKER
    marker.rename(tmp_path / "away")
    try:
        refusal = server.send(quiet_file(tmp_path))
    finally:
        (tmp_path / "away").rename(marker)
    assert (refusal.status_code, "not mounted" in refusal.json()["detail"]) == (503, True)


def test_the_doctor_finds_a_changed_original(server, tmp_path):
    item_id = server.finished(server.upload(quiet_file(tmp_path)))["id"]
    next(server.data_dir.glob(f"media/*/{item_id}/original")).write_bytes(b"rot")
    report = server.command("doctor", check=False)
    server.api.delete(f"/items/{item_id}?purge=true")
    faults = [line for line in report.stdout.splitlines() if line.startswith("fault")]
    assert faults == [f"fault   Item {item_id}: Its original is missing or changed."]
    assert (report.returncode, "from a backup" in report.stdout) == (1, True)


@pytest.mark.only_on("full")
def test_a_running_archive_moves_to_the_other_stack(stack, server, tmp_path):
    video = made_by_ffmpeg(tmp_path / "a.avi", *PICTURE, *TONE, "-t", "1")
    item = server.finished(server.upload(video, title="migrant"))
    server.command("backup", tmp_path / "backup")
    assert "whole" in server.command("backup", tmp_path / "backup", "--verify").stdout
    flags = ["--full-stack"] if stack == "embedded" else []
    moved = Server(tmp_path, ["serve", *flags])
    assert "no archive" in moved.command("backup", tmp_path / "other", check=False).stderr
    moved.command("restore", tmp_path / "backup", *flags)
    wrong_stack = moved.command(
        "serve", "--port", "0", *([] if flags else ["--full-stack"]), check=False
    )
    assert f"holds {'a full-stack' if flags else 'an embedded'} archive" in wrong_stack.stderr
    moved.token = server.token
    moved.start()
    try:
        assert moved.finished(item["id"]) == item
        eventually(lambda: moved.get("/search")["total"] == server.get("/search")["total"])
        for url in (item["playback_url"], item["poster_url"], item["original_url"]):
            assert (
                moved.api.get(moved.url + url).content == server.api.get(server.url + url).content
            )
    finally:
        moved.stop()
