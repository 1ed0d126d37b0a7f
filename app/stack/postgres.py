import os
import pwd
import secrets
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import psycopg

from app.stack.server import ServerPlan, write_private
from archive.errors import HaystackError
from workers.children import Child, free_port

USER = "haystack"


def plan_postgres(program: Path, folder: Path, running: ExitStack) -> ServerPlan:
    password_file = folder / "postgres-password"
    if not password_file.exists():
        write_private(password_file, secrets.token_urlsafe(32))
    password, home = password_file.read_text(), folder / "postgres"
    home.mkdir(mode=0o700, exist_ok=True)
    seen_as, options = _unprivileged(home, running) if os.geteuid() == 0 else (home, {})
    options |= {"cwd": "/", "env": {"PATH": os.defpath}}
    if not (home / "data").exists():
        shutil.rmtree(home / "new", ignore_errors=True)
        _initialise(program.with_name("initdb"), seen_as / "new", home, password, options)
        (home / "new").rename(home / "data")
    port = free_port()
    url = f"postgresql://{USER}:{password}@127.0.0.1:{port}/postgres"
    settings = ("listen_addresses=127.0.0.1", "unix_socket_directories=", "max_connections=300")
    return ServerPlan(
        name="PostgreSQL",
        url=url,
        command=[program, "-D", seen_as / "data", f"--port={port}", *(f"--{s}" for s in settings)],
        is_ready=lambda: _answers(url),
        # Its "fast" shutdown, which doesn't wait for clients to leave.
        options=options | {"stop_signal": signal.SIGINT},
    )


def _unprivileged(home: Path, running: ExitStack) -> tuple[Path, dict[str, Any]]:
    """PostgreSQL refuses root, and no other user can enter root's data folder.

    So it is handed its own subfolder already open, and the database stays with the other data.
    """
    accounts = {account.pw_name: account for account in pwd.getpwall()}
    account = accounts.get("postgres") or accounts["nobody"]
    if home.stat().st_uid != account.pw_uid:
        for path in (*home.rglob("*"), home):
            os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)
    descriptor = os.open(home, os.O_RDONLY | os.O_DIRECTORY)
    running.callback(os.close, descriptor)
    options = {"run_as": (account.pw_uid, account.pw_gid), "pass_fds": [descriptor]}
    return Path(f"/proc/self/fd/{descriptor}"), options


def _initialise(
    initdb: Path, target: Path, home: Path, password: str, options: dict[str, Any]
) -> None:
    secret = home / "first-password"
    write_private(secret, password)
    os.chown(secret, home.stat().st_uid, home.stat().st_gid)
    command = [str(initdb), f"--pgdata={target}", f"--pwfile={target.with_name(secret.name)}"]
    command += [f"--username={USER}", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
    with Child(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options) as child:
        output, _ = child.communicate()
    secret.unlink()
    if child.returncode:
        raise HaystackError(f"PostgreSQL could not be set up:\n{output.decode(errors='replace')}")


def _answers(url: str) -> bool:
    try:
        psycopg.connect(url, connect_timeout=3).close()
    except psycopg.OperationalError:
        return False
    return True
