from alembic import command
from alembic.config import Config
from sqlalchemy import text

from archive.access import Viewer
from archive.search.indexer import queue_differences
from archive.tables import Base, Item
from tests.builders import find, index_all
from workers.housekeeping import add_new_stages

MEDIA = """{"container": "wav", "duration_ms": 9000, "duration_is_declared": true, "start_ms": 0,
    "bit_rate": null, "video": null, "audio_tracks": 1, "recorded": null, "audio":
    {"index": 0, "codec": "mp3", "channels": 1, "sample_rate": 8000, "bit_rate": null}}"""
FIRST_VERSION = [
    "users (id, name, folded_name, role, created_at) VALUES (1, 'ana', 'ana', 'analyst', 0)",
    f"""items (id, owner_id, sha256, size, kind, title, ingested_at, duration_ms, media, speech_ms,
        has_poster, revision) VALUES ('ab', 1, 's', 1, 'audio', 'Old', 1, 9000, '{MEDIA}',
        '{{"es": 900}}', false, 3)""",
    """arrivals (item_id, user_id, filename, title, source, keywords, arrived_at)
        VALUES ('ab', 1, 'a', 'Old', 'Courier', '["dock"]', 1),
        ('ab', 1, 'b', 'Old', NULL, '["dock", "crane"]', 2)""",
    "readers VALUES ('ab', 'team')",
    "term_maps VALUES ('ab', 'in the first form')",
    """passages (id, item_id, language, spans) VALUES (1, 'ab', 'es', '[[0, 900]]')""",
    """segments (item_id, passage_id, start_ms, end_ms, language, text, words, model, english,
        english_kind) VALUES ('ab', 1, 400, 900, 'es', 'río', '[[0, 3, 400, 900, 1]]', 'w', 'river',
        'machine')""",
    *(
        f"""jobs (item_id, stage, queue, needs, state, turn, not_before, attempt, progress,
        checkpoint) VALUES ('ab', '{stage}', 'media', '[]', 'done', 0, 0, 1, 1, '{{}}')"""
        for stage in ("probe", "playback", "transcribe", "translate")
    ),
]


def test_the_first_versions_data_opens_whole_and_gets_the_new_stages(archive):
    config = Config()
    config.set_main_option("script_location", "migrations")
    with archive.database.schema_connection() as connection:
        Base.metadata.drop_all(connection)
        connection.execute(text("DROP TABLE alembic_version"))
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
        for rows in FIRST_VERSION:
            connection.exec_driver_sql(f"INSERT INTO {rows}")
    archive.prepare()
    add_new_stages(archive)
    queue_differences(archive)
    index_all(archive)
    [hit] = find(archive, Viewer(1, "ana", "analyst"), "river language:es source:courier").hits
    assert (hit.title, hit.moments[0].sentence.text, hit.moments[0].start_ms) == ("Old", "río", 400)
    with archive.database.read() as db:
        assert db.get(Item, "ab").keywords == ["dock", "crane"]
        added = {job.stage: job.state for job in db.get(Item, "ab").jobs if job.state != "done"}
    assert added == {
        "waveform": "queued",
        "speakers": "queued",
        "entities": "waiting",
        "meaning": "waiting",
    }
