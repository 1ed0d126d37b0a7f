"""Celery over Redis, as a doorbell.

A message says only "this queue has work". The worker that gets it claims the queue's most deserving
job from the database. So the order of jobs is decided in one place for both stacks, a message that
comes twice is harmless, and one that Redis loses is rung again.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from celery import Celery
from kombu.exceptions import OperationalError as BrokerError
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from archive import jobs
from archive.errors import OutageError
from archive.search.indexer import outbox_length
from archive.settings import Settings, reveal
from archive.store import Archive
from workers.stage import SHORT_LANES, SLOTS

INDEX = "index"
QUEUE_SLOTS = SLOTS | {INDEX: 1}
TASK = "haystack.work"
# Enough to wake a large farm at once; each finished job rings for more.
MAX_WAITING_MESSAGES = 64
TIMEOUTS = {"socket_connect_timeout": 3, "socket_timeout": 10}


def celery_queue(queue: str) -> str:
    return f"haystack.{queue}"


def create_celery(settings: Settings) -> Celery:
    celery = Celery("haystack", broker=reveal(settings.redis_url), set_as_current=False)
    celery.conf.update(
        # A message is acknowledged as its task starts, so however long that runs it is sent once.
        task_acks_late=False,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_transport_options=TIMEOUTS | {"visibility_timeout": settings.lease_seconds},
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        worker_disable_prefetch=True,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
    )
    return celery


def open_redis(settings: Settings) -> Redis:
    return Redis.from_url(reveal(settings.redis_url), retry=Retry(NoBackoff(), 1), **TIMEOUTS)


class Doorbell:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._celery = create_celery(archive.settings)
        self._redis = open_redis(archive.settings)

    def ring(self) -> None:
        """Top each queue's messages up to the work that the database has for it."""
        with self._archive.database.read() as db:
            work = jobs.runnable_counts(db) | {INDEX: min(1, outbox_length(db))}
        with _reaching_redis():
            for queue in (*QUEUE_SLOTS, *SHORT_LANES.values()):
                count = work.get(queue, 0)
                waiting = self._redis.llen(celery_queue(queue)) if count else 0
                for _ in range(min(count, MAX_WAITING_MESSAGES) - waiting):
                    self._celery.send_task(TASK, [queue], queue=celery_queue(queue))

    def check(self) -> None:
        """Raise unless both the database and Redis answer."""
        with self._archive.database.read() as db, _reaching_redis():
            outbox_length(db)
            self._redis.ping()


@contextmanager
def _reaching_redis() -> Iterator[None]:
    try:
        yield
    except (RedisError, BrokerError) as error:
        raise OutageError(f"Redis is not answering: {error}") from error
