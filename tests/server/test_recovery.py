import pytest

from app.launch.opening import opened_archive
from archive.accounts import CredentialKind, viewer_for
from archive.settings import Settings
from benchmarks.server import Server, eventually, survivors
from tests.builders import recording
from tests.random_translators import marian

ROUND = ("en-harbour", 0.5, "en-library", 0.5, "en-price", 0.5, "en-elephant", 0.5)


@pytest.fixture
def own_server(tmp_path):
    started = []

    def start(**settings):
        started.append(Server(tmp_path, speech_model="openai/whisper-base", **settings).start())
        return started[-1]

    yield start
    started[0].stop()


def child_running(server, module):
    return next(p for p in server.descendants() if p.cmdline()[1:4] == ["-P", "-m", module])


def assert_each_round_is_there_once(server, item_id, starts):
    assert server.finished(item_id)["status"] == "ready"
    for word, clip in (("seven OR 7", 0), ("yesterday", 1), ("finally", 3)):
        moments = server.moments(item_id, f"transcript:({word})")
        assert [m["start"] for m in moments] == pytest.approx(starts[clip::4], abs=0.5)


def test_after_kill_9_in_mid_job_the_item_finishes_and_no_process_is_left(own_server, tmp_path):
    server = own_server()
    starts = recording(tmp_path / "a.wav", *ROUND * 7)
    item_id = server.upload(tmp_path / "a.wav")
    saved = eventually(lambda: server.segments(item_id))
    children = server.descendants()
    assert server.stage(item_id, "transcribe")["status"] == "running"
    server.process.kill()
    assert len(children) >= 4
    assert survivors(children, within_s=10) == []
    server.start()
    assert_each_round_is_there_once(server, item_id, starts)
    kept = server.segments(item_id)[: len(saved)]
    assert [(s["id"], s["words"]) for s in kept] == [(s["id"], s["words"]) for s in saved]


def test_a_dead_decoder_or_pool_is_started_again(own_server, tmp_path):
    server = own_server()
    starts = recording(tmp_path / "a.wav", *ROUND * 3)
    item_id = server.upload(tmp_path / "a.wav")
    eventually(lambda: server.stage(item_id, "transcribe")["status"] == "running")
    child_running(server, "decoder").kill()
    eventually(lambda: server.segments(item_id))
    child_running(server, "workers.local").kill()
    assert_each_round_is_there_once(server, item_id, starts)
    refused = server.command("serve", "--port", "0", check=False)
    assert "Another Haystack is already using" in refused.stderr


def test_a_text_model_is_preferred_where_the_language_has_one(own_server, tmp_path):
    marian(tmp_path / "marian")
    server = own_server(text_models=f'{{"es": "{tmp_path / "marian"}"}}')
    recording(tmp_path / "a.wav", "es-coffee")
    item_id = server.finished(server.upload(tmp_path / "a.wav", language="es"))["id"]
    [segment] = server.segments(item_id)
    assert (segment["english_model"], bool(segment["english"])) == (str(tmp_path / "marian"), True)


def test_a_token_made_before_the_first_full_stack_start_still_works(tmp_path):
    server = Server(tmp_path)
    token = server.command("token", "create", "early").stdout.strip()
    with opened_archive(Settings(data_dir=server.data_dir), full_stack=True) as archive:
        assert viewer_for(archive.database, CredentialKind.API, token).name == "early"
