"""Quick checks of everything that Haystack depends on."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Literal

from redis import RedisError
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from archive.errors import DiskFullError, OutageError
from archive.media_folder import MARKER
from archive.search.index import NOTHING, Lookup
from archive.settings import Settings
from archive.store import Archive
from archive.tables import Item
from workers.broker import open_redis
from workers.decoders import ask_capabilities

WANTED_FREE_BYTES = 5 * 10**9


@dataclass(frozen=True)
class Finding:
    subject: str
    level: Literal["ok", "warning", "fault"]
    detail: str
    remedy: str = ""


def check_services(archive: Archive) -> list[Finding]:
    settings = archive.settings
    checks: list[Callable[[], Finding]] = [
        partial(check, archive) for check in (_database, _index, _media_folder)
    ]
    if settings.is_full_stack:
        checks.append(partial(_redis, settings))
    checks += [partial(_decoder, settings, url) for url in settings.decoder_urls]
    # Side by side, because each dead service costs a time-out.
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda check: check(), checks))


def _database(archive: Archive) -> Finding:
    try:
        with archive.database.read() as db:
            db.execute(select(Item.id).limit(1))
    except DBAPIError as error:
        remedy = (
            "Start it, check HAYSTACK_DATABASE_URL, and start the web server to create its tables."
        )
        return Finding("Database", "fault", str(error.orig).partition("\n")[0], remedy)
    return Finding("Database", "ok", "PostgreSQL" if archive.settings.is_full_stack else "SQLite")


def _index(archive: Archive) -> Finding:
    try:
        archive.index.search(Lookup(NOTHING, ("nobody",)))
    except OutageError as error:
        return Finding("Search index", "fault", str(error), "Check HAYSTACK_SOLR_URL.")
    except ValueError as error:
        return Finding(
            "Search index", "fault", str(error), "Stop the server; run `haystack reindex`."
        )
    return Finding("Search index", "ok", "Solr" if archive.settings.is_full_stack else "Tantivy")


def _media_folder(archive: Archive) -> Finding:
    media = archive.media
    try:
        media.check_usable()
    except DiskFullError as error:
        return Finding("Media folder", "fault", str(error), "Work goes on once there is room.")
    except OutageError as error:
        remedy = f"Mount it at {media.root}. If the media is there already, create {MARKER} in it."
        return Finding("Media folder", "fault", str(error), remedy)
    free = f"{media.free_bytes() / 10**9:,.1f} GB free"
    if media.free_bytes() < WANTED_FREE_BYTES:
        return Finding("Media folder", "warning", free, "Make room before work has to pause.")
    return Finding("Media folder", "ok", free)


def _redis(settings: Settings) -> Finding:
    try:
        with open_redis(settings) as client:
            client.ping()
    except RedisError as error:
        return Finding("Queue", "fault", str(error), "Start Redis, and check HAYSTACK_REDIS_URL.")
    return Finding("Queue", "ok", "Redis")


def _decoder(settings: Settings, url: str) -> Finding:
    subject = f"Decoder {url}"
    try:
        offered = ask_capabilities(settings, url)
    except OutageError as error:
        remedy = "Start `haystack decoder` there, with the same HAYSTACK_DECODER_TOKEN."
        return Finding(subject, "fault", str(error), remedy)
    return models_finding(
        subject, f"{offered.speech_model}, on {offered.speech_engine}", offered.missing_models
    )


def models_finding(subject: str, speech_model: str, missing: list[str]) -> Finding:
    if not missing:
        return Finding(subject, "ok", f"Speech by {speech_model}")
    detail = f"Speech by {speech_model}. The next best serve in place of {', '.join(missing)}."
    return Finding(subject, "warning", detail, "Run `haystack fetch` with a network, and restart.")
