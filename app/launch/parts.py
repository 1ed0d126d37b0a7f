"""The full stack's parts, each on its own, against services that the settings name."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from app.context import Services
from app.launch.decoder import fetch_models, running_decoder
from app.launch.supervisor import Supervised, answers
from app.launch.web_server import BACKLOG, bind, serve_web, url_of
from archive import programs
from archive.errors import BadInputError, HaystackError
from archive.settings import Settings, reveal
from archive.store import Archive
from workers.broker import QUEUE_SLOTS, Doorbell
from workers.children import Child, python_module
from workers.loops import Loop
from workers.stage import LIVE, SHORT_LANES, SPEECH

MIN_TOKEN_LENGTH = 16
# The web process rings when it has news; all else is the scheduler's to notice.
DOORBELL_IDLE_S = 60


def require_services(settings: Settings) -> None:
    if not settings.is_full_stack:
        raise HaystackError(
            "This command needs HAYSTACK_DATABASE_URL, HAYSTACK_REDIS_URL and HAYSTACK_SOLR_URL. "
            "On one machine, `haystack serve` needs none of them."
        )


def run_web(settings: Settings, host: str, port: int) -> None:
    require_services(settings)
    with ExitStack() as running:
        listener = running.enter_context(bind(host, port))
        ffmpeg, archive = programs.require(programs.FFMPEG, settings), Archive(settings)
        archive.prepare()
        serve_web(Services(archive, ffmpeg, start_doorbell(archive, running)), listener)


def start_doorbell(archive: Archive, running: ExitStack) -> Callable[[], None]:
    """In a thread of its own, so that an upload never waits on Redis."""
    return running.enter_context(Loop("The doorbell", Doorbell(archive).ring, DOORBELL_IDLE_S)).wake


def slots_for(queues: str, concurrency: int | None = None) -> dict[str, int]:
    names = queues.lower().replace(",", " ").split() or list(QUEUE_SLOTS)
    if unknown := [name for name in names if name not in QUEUE_SLOTS]:
        raise BadInputError(f"There is no queue '{unknown[0]}', only {', '.join(QUEUE_SLOTS)}.")
    return {name: concurrency or QUEUE_SLOTS[name] for name in names}


def run_workers(settings: Settings, slots: dict[str, int]) -> None:
    require_services(settings)
    if slots.keys() & {SPEECH, LIVE} and not (
        settings.decoder_urls and reveal(settings.decoder_token)
    ):
        raise HaystackError(
            "The speech and live queues need HAYSTACK_DECODER_URLS and HAYSTACK_DECODER_TOKEN."
        )
    for program in programs.TOOLS:
        programs.require(program, settings)
    with ExitStack() as running:
        start_workers(slots, dict(os.environ), running)
        print(f"Working on: {', '.join(slots)}", flush=True)
        threading.Event().wait()


def start_workers(slots: dict[str, int], environment: dict[str, str], running: ExitStack) -> None:
    """One Celery worker for each queue, so that none starves another, and one for short items."""
    workers, short = [], [SHORT_LANES[queue] for queue in slots if queue in SHORT_LANES]
    for queue, count in (slots | ({",".join(short): len(short)} if short else {})).items():
        command = python_module("workers.celery_worker", queue, str(count))
        # Celery's "cold" shutdown: its "warm" one would wait for hours of transcription.
        start = partial(Child, command, signal.SIGQUIT, env=environment, stdout=subprocess.DEVNULL)
        workers.append(running.enter_context(Supervised(f"The {queue} worker", start)))
    if LIVE in slots:
        workers.append(start_recorder(environment, running))
    # Each takes seconds to stop, so they are all asked before any is waited for.
    for worker in workers:
        running.callback(worker.ask_to_stop)


def start_recorder(environment: dict[str, str], running: ExitStack) -> Supervised:
    start = partial(Child, python_module("workers.live.recorder"), env=environment)
    return running.enter_context(Supervised("The recorder", start))


def run_decoder(settings: Settings, host: str, port: int) -> None:
    if len(reveal(settings.decoder_token)) < MIN_TOKEN_LENGTH:
        raise HaystackError(
            f"Set HAYSTACK_DECODER_TOKEN to a random secret of at least {MIN_TOKEN_LENGTH} "
            "characters, and give the workers the same."
        )
    with bind(host, port) as listener:
        fetch_models()
        listener.listen(BACKLOG)
        with running_decoder(listener, dict(os.environ)) as decoder:
            decoder.wait_until(lambda: answers(f"{url_of(listener)}/healthz"))
            print(f"The decoder is running.\n\n    {url_of(listener)}\n", flush=True)
            threading.Event().wait()
