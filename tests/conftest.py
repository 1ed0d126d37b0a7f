import json
import os

import httpx2
import psycopg
import pytest
from hypothesis import HealthCheck, settings
from redis import Redis

from app.stack.private import private_servers
from archive.settings import Settings
from archive.store import Archive
from benchmarks.server import SERVE, Server, survivors
from decoder.settings import usable_cores
from tests.builders import KOREAN_KALDI, add_user

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


# Two test processes share the cores, and a model's threads spin while they wait for one another.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("HAYSTACK_DECODER_THREADS", str(max(1, usable_cores() // 2)))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    def is_spared(item):
        only = item.get_closest_marker("only_on")
        return only and item.callspec.params["stack"] not in only.args

    items[:] = [item for item in items if not is_spared(item)]
    # Each stack's tests stay in one process, with their one server.
    for item in items:
        if "stack" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group(item.callspec.params["stack"]))


@pytest.fixture(scope="session", params=["embedded", "full"])
def stack(request):
    return request.param


@pytest.fixture(scope="session")
def server(stack, tmp_path_factory):
    """Real models, shared by many tests: each one uploads bytes of its own."""
    folder = tmp_path_factory.mktemp(stack)
    chosen = {
        "allow_private_urls": "true",
        # Two of these would otherwise hold 9 GB while the other tests start servers of their own.
        "idle_minutes": "2",
        # So that a test's recording seldom meets the end of one.
        "stream_item_minutes": "240",
        "accurate_models": "openai/whisper-base, openai/whisper-tiny",
        "speech_models": json.dumps({"ko": f"vosk:{KOREAN_KALDI}"}),
    }
    server = Server(folder, SERVE[stack], max_upload_size="20MB", **chosen).start()
    yield server
    children = server.descendants()
    server.stop()
    assert survivors(children, within_s=5) == []
    assert "Traceback" not in server.log.read_text()


@pytest.fixture(scope="session")
def service_urls(tmp_path_factory):
    """A real PostgreSQL, Redis and Solr."""
    with private_servers(Settings(data_dir=tmp_path_factory.mktemp("services"))) as urls:
        yield urls


@pytest.fixture
def empty_services(service_urls):
    with psycopg.connect(service_urls["database_url"], autocommit=True) as db:
        db.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    Redis.from_url(service_urls["redis_url"]).flushall()
    wipe = f"{service_urls['solr_url']}/update?commit=true"
    httpx2.post(wipe, json={"delete": {"query": "*:*"}}).raise_for_status()
    return service_urls


@pytest.fixture
def open_archive(request, tmp_path):
    """Makes an empty archive with no server, on the stack that is named."""
    opened = []

    def open_archive(stack, **settings):
        urls = request.getfixturevalue("empty_services") if stack == "full" else {}
        folder = tmp_path / f"archive-{len(opened)}"
        opened.append(Archive(Settings(data_dir=folder, lease_seconds=3, **urls | settings)))
        opened[-1].prepare()
        return opened[-1]

    yield open_archive
    for archive in opened:
        archive.index.close()
        archive.database.engine.dispose()


@pytest.fixture
def archive(stack, open_archive):
    return open_archive(stack)


@pytest.fixture
def ana(archive):
    return add_user(archive)
