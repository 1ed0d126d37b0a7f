"""What an earlier version stored opens whole. If not, mend the migration, never the archive."""

import hashlib
import json
import tarfile
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, create_engine, insert, select, text

from archive.backup.repository import Repository
from archive.backup.restore import restore_snapshot
from archive.database import advance_counter
from archive.search.indexer import queue_differences
from archive.settings import Settings
from archive.store import Archive
from archive.tables import Base, PassageVectors, Voiceprint, Waveform
from tests.builders import client_of, index_all


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda file: file.name)
def stored(request, tmp_path):
    with tarfile.open(request.param) as packed:
        packed.extractall(tmp_path / "stored", filter="data")
    return tmp_path / "stored"


def as_it_was(given, earlier):
    """Without the fields that have been added since."""
    if isinstance(given, dict) and isinstance(earlier, dict):
        return {name: as_it_was(given[name], earlier[name]) for name in earlier if name in given}
    if isinstance(given, list) and isinstance(earlier, list) and len(given) == len(earlier):
        return list(map(as_it_was, given, earlier))
    return given


def check_whole(archive, stored):
    answers = json.loads((stored / "answers.json").read_text())
    queue_differences(archive)
    index_all(archive)
    client = client_of(archive, answers["token"])
    for path, earlier in answers["replies"].items():
        assert as_it_was(client.get(f"/api/v1{path}").json(), earlier) == earlier, path
    for url, sha256 in answers["files"].items():
        assert hashlib.sha256(client.get(url).content).hexdigest() == sha256, url
    for query, ids in answers["hits"].items():
        # A backup leaves Wikipedia's dumps out, and so the name that only they translate.
        if query != "Moscow" or client.get("/api/v1/lexicon/languages").json()["total"]:
            hits = client.get("/api/v1/search", params={"q": query}).json()["results"]
            assert {hit["item_id"] for hit in hits} == set(ids), query
    for item in answers["replies"]["/items"]["results"]:
        assert client.get(f"/items/{item['id']}").status_code == 200
    with archive.database.read() as db:
        assert all(db.scalar(select(each)) for each in (PassageVectors, Voiceprint, Waveform))
    signing_in = {"name": "viewer", "password": answers["password"]}
    assert client.post("/sign-in", data=signing_in, follow_redirects=False).status_code == 303


def test_an_embedded_archive_opens_whole(stored):
    (archive := Archive(Settings(data_dir=stored / "data"))).prepare()
    check_whole(archive, stored)
    found = client_of(archive, json.loads((stored / "answers.json").read_text())["token"])
    assert found.get("/api/v1/lexicon", params={"q": "*osc?w"}).json()["results"]
    archive.index.close()


def test_its_backup_restores_whole(archive, stored):
    repository = Repository(stored / "backup")
    restore_snapshot(archive, repository, repository.manifest())
    check_whole(archive, stored)


def test_the_same_rows_in_postgresql_are_migrated_whole(open_archive, stored):
    archive = open_archive("full", media_dir=stored / "data" / "media")
    config, then, there = Config(), MetaData(), MetaData()
    config.set_main_option("script_location", "migrations")
    with (
        create_engine(f"sqlite:///{stored}/data/haystack.db").connect() as source,
        archive.database.schema_connection() as target,
    ):
        Base.metadata.drop_all(target)
        target.execute(text("DROP TABLE alembic_version"))
        config.attributes["connection"] = target
        command.upgrade(config, source.scalar(text("SELECT version_num FROM alembic_version")))
        then.reflect(source), there.reflect(target)
        for table in there.sorted_tables:
            rows = source.execute(select(then.tables[table.name])).mappings().all()
            if rows and table.name not in ("alembic_version", "lexicon_dumps"):
                target.execute(insert(table), [dict(row) for row in rows])
                advance_counter(target, table)
    archive.prepare()
    check_whole(archive, stored)
