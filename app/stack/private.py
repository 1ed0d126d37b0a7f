"""Starts the three servers in the data folder, and tells other commands how to reach them."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from app.launch.supervisor import Supervised
from app.stack.postgres import plan_postgres
from app.stack.redis import plan_redis
from app.stack.server import ServerPlan, write_private
from app.stack.solr import plan_solr
from archive import programs
from archive.settings import Settings
from workers.children import Child

GRACE_S = 30


def stack_folder(settings: Settings) -> Path:
    return settings.data_dir / "stack"


def _urls_file(settings: Settings) -> Path:
    return stack_folder(settings) / "urls.json"


def running_urls(settings: Settings) -> dict[str, str] | None:
    try:
        return dict(json.loads(_urls_file(settings).read_text()))
    except FileNotFoundError:
        return None


@contextmanager
def private_servers(settings: Settings) -> Iterator[dict[str, str]]:
    """Gives their URLs as settings. The caller holds the data folder's lock."""
    folder = stack_folder(settings)
    folder.mkdir(mode=0o700, exist_ok=True)
    _urls_file(settings).unlink(missing_ok=True)
    postgres, redis, solr = (programs.require(each, settings) for each in programs.SERVERS)
    with ExitStack() as running:
        # The servers inherit this lock, so those of a killed run have left before new ones start.
        lock = running.enter_context((folder / "lock").open("w"))
        fcntl.flock(lock, fcntl.LOCK_EX)
        plans = {
            "solr_url": plan_solr(solr, folder),
            "redis_url": plan_redis(redis, folder),
            "database_url": plan_postgres(postgres, folder, running),
        }
        started = [(p, _start(p, folder, lock.fileno(), running)) for p in plans.values()]
        for plan, server in started:
            server.wait_until(plan.is_ready, see=str(_log_file(plan, folder)))
        urls = {setting: plan.url for setting, plan in plans.items()}
        write_private(_urls_file(settings), json.dumps(urls))
        running.callback(_urls_file(settings).unlink, missing_ok=True)
        yield urls


def _log_file(plan: ServerPlan, folder: Path) -> Path:
    return folder / f"{plan.name.lower()}.log"


def _start(plan: ServerPlan, folder: Path, lock: int, running: ExitStack) -> Supervised:
    log = running.enter_context(_log_file(plan, folder).open("wb"))
    options = dict(plan.options)
    options["pass_fds"] = [lock, *options.get("pass_fds", [])]
    return running.enter_context(
        Supervised(
            plan.name,
            lambda: Child(plan.command, grace_s=GRACE_S, stdout=log, stderr=log, **options),
        )
    )
