"""`haystack serve`: every part of Haystack under one parent."""

import secrets
from collections.abc import Callable
from contextlib import ExitStack

from app.context import Services
from app.launch import parts
from app.launch.data_lock import holding_data_folder
from app.launch.decoder import fetch_models, running_decoder
from app.launch.opening import private_stack, with_settings
from app.launch.supervisor import Supervised, answers
from app.launch.web_server import BACKLOG, bind, serve_web, url_of
from app.stack.adoption import check_not_full_stack
from archive import programs
from archive.search.indexer import index_pending
from archive.settings import Settings, as_environment
from archive.store import Archive
from workers.children import Child, python_module
from workers.housekeeping import housekeeping
from workers.loops import Loop

INDEX_POLL_S = 0.25


def serve_everything(settings: Settings, host: str, port: int, full_stack: bool) -> None:
    with ExitStack() as running:
        running.enter_context(holding_data_folder(settings))
        listener = running.enter_context(bind(host, port))
        ffmpeg = programs.require(programs.FFMPEG, settings)
        programs.require(programs.TESSERACT, settings)
        found: dict[str, str] = {}
        if full_stack and not settings.is_full_stack:
            found |= running.enter_context(private_stack(settings))
        elif not settings.is_full_stack:
            check_not_full_stack(settings)
        if not settings.decoder_urls:
            found |= _start_private_decoder(running)
        archive = Archive(with_settings(settings, found))
        archive.prepare()
        start = _start_celery if archive.settings.is_full_stack else _start_local_pool
        announce = start(archive, as_environment(found), running)
        serve_web(Services(archive, ffmpeg, announce), listener)


def _start_private_decoder(running: ExitStack) -> dict[str, str]:
    """Return the settings by which workers reach it."""
    fetch_models()
    listener = running.enter_context(bind("127.0.0.1", 0))
    listener.listen(BACKLOG)
    url = url_of(listener)
    access = {"decoder_urls": url, "decoder_token": secrets.token_urlsafe(32)}
    decoder = running.enter_context(running_decoder(listener, as_environment(access)))
    decoder.wait_until(lambda: answers(f"{url}/healthz"))
    return access


def _start_local_pool(
    archive: Archive, environment: dict[str, str], running: ExitStack
) -> Callable[[], None]:
    running.callback(archive.index.close)
    command = python_module("workers.local")
    running.enter_context(Supervised("The worker pool", lambda: Child(command, env=environment)))
    parts.start_recorder(environment, running)
    running.enter_context(housekeeping(archive))
    indexer = Loop("The indexer", lambda: index_pending(archive), INDEX_POLL_S)
    return running.enter_context(indexer).wake


def _start_celery(
    archive: Archive, environment: dict[str, str], running: ExitStack
) -> Callable[[], None]:
    parts.start_workers(parts.slots_for(""), environment, running)
    command = python_module("workers.scheduler")
    running.enter_context(Supervised("The scheduler", lambda: Child(command, env=environment)))
    return parts.start_doorbell(archive, running)
