"""`haystack serve`: the web server and the indexer here, with a decoder and a pool as children."""

import os
import secrets
from contextlib import ExitStack

from app.context import Services
from app.launch.data_lock import holding_data_folder
from app.launch.decoder import answers, fetch_models, running_decoder
from app.launch.supervisor import Supervised
from app.launch.web_server import BACKLOG, bind, serve_web, url_of
from archive import programs
from archive.search.indexer import index_pending, queue_differences
from archive.settings import Settings
from archive.store import Archive
from workers.children import Child, python_module
from workers.housekeeping import SWEEP_EVERY_S, sweep
from workers.loops import Loop

INDEX_POLL_S = 0.25


def serve_embedded(settings: Settings, host: str, port: int) -> None:
    with ExitStack() as running:
        running.enter_context(holding_data_folder(settings))
        listener = running.enter_context(bind(host, port))
        ffmpeg = programs.require(programs.FFMPEG, settings)
        environment = dict(os.environ)
        if not settings.decoder_urls:
            environment |= start_private_decoder(running)
        archive = Archive(settings)
        archive.prepare()
        running.callback(archive.index.close)
        queue_differences(archive)

        command = python_module("workers.local")
        running.enter_context(
            Supervised("The worker pool", lambda: Child(command, env=environment))
        )
        indexer = Loop("The indexer", lambda: index_pending(archive), INDEX_POLL_S)
        for loop in (indexer, Loop("The sweeper", lambda: sweep(archive), SWEEP_EVERY_S)):
            loop.start()
            running.callback(loop.stop)
        serve_web(Services(archive, ffmpeg, indexer.wake), listener)


def start_private_decoder(running: ExitStack) -> dict[str, str]:
    """Return the settings by which workers reach it."""
    fetch_models()
    listener = running.enter_context(bind("127.0.0.1", 0))
    listener.listen(BACKLOG)
    url = url_of(listener)
    access = {"HAYSTACK_DECODER_URLS": url, "HAYSTACK_DECODER_TOKEN": secrets.token_urlsafe(32)}
    decoder = running.enter_context(running_decoder(listener, os.environ | access))
    decoder.wait_until(lambda: answers(f"{url}/healthz"))
    return access
