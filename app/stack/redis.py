import secrets
from pathlib import Path

from redis import Redis, RedisError

from app.stack.server import ServerPlan, write_private
from workers.children import free_port


def plan_redis(program: Path, folder: Path) -> ServerPlan:
    port, password = free_port(), secrets.token_urlsafe(32)
    # It saves nothing, because it holds nothing that the database can't tell again.
    lines = ["bind 127.0.0.1", f"port {port}", f"requirepass {password}", 'save ""']
    write_private(folder / "redis.conf", "\n".join(lines))
    url = f"redis://:{password}@127.0.0.1:{port}/0"
    command = [program, folder / "redis.conf"]
    return ServerPlan("Redis", url, command, lambda: _answers(url), {"cwd": folder})


def _answers(url: str) -> bool:
    try:
        with Redis.from_url(url) as client:
            return bool(client.ping())
    except RedisError:
        return False
