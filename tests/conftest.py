import pytest
from hypothesis import HealthCheck, settings

from archive.settings import Settings
from archive.store import Archive
from benchmarks.server import Server

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", params=["embedded"])
def stack(request):
    return request.param


@pytest.fixture(scope="session")
def server(stack, tmp_path_factory):
    """Real models, shared by many tests: each one uploads bytes of its own."""
    server = Server(tmp_path_factory.mktemp(stack), max_upload_size="20MB").start()
    yield server
    server.stop()
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def archive(stack, tmp_path):
    """An empty archive with no server."""
    archive = Archive(Settings(data_dir=tmp_path / "data", lease_seconds=3))
    archive.prepare()
    yield archive
    archive.index.close()
    archive.database.engine.dispose()
