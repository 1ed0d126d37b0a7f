import base64
import hashlib
import json
import os
import secrets
import shutil
from importlib.resources import as_file, files
from pathlib import Path

from app.launch.supervisor import answers
from app.stack.server import ServerPlan, write_private
from workers.children import free_port

CORE = USER = "haystack"


def plan_solr(program: Path, folder: Path) -> ServerPlan:
    home, password, port = folder / "solr", secrets.token_urlsafe(32), free_port()
    with as_file(files("solr") / "conf") as configset:
        shutil.copytree(configset, home / CORE / "conf", dirs_exist_ok=True)
    (home / CORE / "core.properties").touch()
    write_private(home / "security.json", _security(password))
    url = f"http://{USER}:{password}@127.0.0.1:{port}/solr/{CORE}"
    return ServerPlan(
        name="Solr",
        url=url,
        command=[program, "start", "--foreground", "--force", "--port", str(port)],
        is_ready=lambda: answers(f"{url}/select?q=*:*&rows=0"),
        options={"env": solr_environment(program, home)},
    )


def solr_environment(program: Path, home: Path) -> dict[str, str]:
    own_java = program.parent.parent / "lib" / "jvm"
    return (
        {"SOLR_HEAP": "1g"}
        | os.environ
        | ({"SOLR_JAVA_HOME": str(own_java)} if own_java.is_dir() else {})
        | {
            "SOLR_HOME": str(home),
            "SOLR_PID_DIR": str(home),
            "SOLR_LOGS_DIR": str(home / "logs"),
            "SOLR_JETTY_HOST": "127.0.0.1",
            "SOLR_LOG_LEVEL": "WARN",
            # The request log would keep every user's queries.
            "SOLR_REQUESTLOG_ENABLED": "false",
            "SOLR_ULIMIT_CHECKS": "false",
            # Jetty's stop port has a well-known password.
            "STOP_PORT": "-1",
        }
    )


def _security(password: str) -> str:
    salt = secrets.token_bytes(32)
    digest = hashlib.sha256(hashlib.sha256(salt + password.encode()).digest()).digest()
    credential = b" ".join(map(base64.b64encode, (digest, salt))).decode()
    plugin = {"class": "solr.BasicAuthPlugin", "blockUnknown": True}
    return json.dumps({"authentication": plugin | {"credentials": {USER: credential}}})
