"""With no Docker engine: the compose file is validated, and its commands run as processes."""

import json
import os
import ssl
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx2
import pytest

from archive import programs
from archive.programs import Program
from archive.settings import Settings
from benchmarks.server import HAYSTACK, Server, eventually
from tests.builders import recording
from workers.children import Child, free_port

ROOT = Path(__file__).parents[2]
COMPOSE = Program("docker-compose", ("docker-compose 5.*",), r"version v?[2-9]")
CADDY = Program("caddy", ("caddy 2.*",), r"v2\.", version_flag="version")
SECRETS = {"POSTGRES_PASSWORD": "one", "REDIS_PASSWORD": "two", "DECODER_TOKEN": "three"}


def compose_config(variables):
    program = programs.require(COMPOSE, Settings())
    command = [program, "--env-file", os.devnull, "--profile", "gpu", "config", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    checked = compose_config(SECRETS)
    assert checked.returncode == 0, checked.stderr
    return json.loads(checked.stdout)["services"]


def test_only_the_web_port_is_published_and_every_service_has_a_health_check(services):
    published = {name: each["ports"] for name, each in services.items() if "ports" in each}
    assert [(name, ports[0]["host_ip"]) for name, ports in published.items()] == [
        ("web", "127.0.0.1")
    ]
    assert [name for name, each in services.items() if "healthcheck" not in each] == []
    named = {name for each in services.values() for name in each["environment"]}
    settings = (ROOT / "docs" / "settings.md").read_text()
    assert [name for name in named if name.startswith("HAYSTACK_") and name not in settings] == []


@pytest.mark.parametrize("secret", SECRETS)
def test_no_secret_has_a_default(secret):
    refused = compose_config({name: value for name, value in SECRETS.items() if name != secret})
    assert (refused.returncode, secret in refused.stderr) == (1, True)


def local(command, port=None):
    """A container's command, on loopback and a free port."""
    for theirs, ours in (("0.0.0.0", "127.0.0.1"), ("8000", port), ("8001", port)):
        command = [word.replace(theirs, str(ours)) for word in command]
    return command


def test_the_parts_run_apart_behind_https_and_a_dead_decoder_is_skipped(
    services, empty_services, tmp_path
):
    ports, https_port = [free_port(), free_port(), free_port()], free_port()
    site = f"https://127.0.0.1:{https_port}"
    web = Server(
        tmp_path,
        local(services["web"]["command"], 0),
        decoder_urls=",".join(f"http://127.0.0.1:{port}" for port in ports),
        decoder_token="a secret of some length",
        speech_model="openai/whisper-tiny",
        media_dir=str(tmp_path / "share"),
        **empty_services,
    ).start()

    def is_healthy(name, port=None):
        return (
            web.command(
                *local(services[name]["healthcheck"]["test"][2:], port), check=False
            ).returncode
            == 0
        )

    with ExitStack() as running, (tmp_path / "parts.log").open("w") as log:
        running.callback(web.stop)

        def start(name, port=None):
            # Each part has a data folder of its own, as on another machine.
            own = web.environment | {"HAYSTACK_DATA_DIR": str(tmp_path / f"{name}{port}")}
            command = [*HAYSTACK, *local(services[name]["command"], port)]
            return running.enter_context(Child(command, grace_s=30, env=own, stderr=log))

        for name, port in (
            ("worker", None),
            ("scheduler", None),
            *(("decoder", p) for p in ports[1:]),
        ):
            start(name, port)
        for port in ports[1:]:
            eventually(lambda port=port: is_healthy("decoder", port))
        assert is_healthy("web", httpx2.URL(web.url).port)
        assert is_healthy("worker")
        assert not is_healthy("decoder", ports[0])

        proxy = running.enter_context(https_proxy(tmp_path, site, web.url, running))
        form = {"name": "ana", "password": "a long password"}
        setup = proxy.post(web.link.removeprefix(web.url), data=form, headers={"Origin": site})
        assert "Secure" in setup.headers["set-cookie"]
        recording(tmp_path / "a.wav", "en-elephant", 200)
        with (tmp_path / "a.wav").open("rb") as file:
            sent = proxy.post("/api/v1/items", files={"file": file}, headers={"Origin": site})
        item = web.finished(sent.raise_for_status().json()["id"], 120)
        assert (item["status"], bool(web.moments(item["id"], "elephant"))) == ("ready", True)
        assert proxy.get(item["playback_url"], headers={"Range": "bytes=0-3"}).content == b"RIFF"

        report = web.command("doctor", check=False)
        faults = [line for line in report.stdout.splitlines() if line.startswith("fault")]
        assert (report.returncode, len(faults), str(ports[0]) in faults[0]) == (1, 1, True)
    assert f"item={item['id']} stage=transcribe" in (tmp_path / "parts.log").read_text()


def https_proxy(folder, site, upstream, running):
    """The documented recipe, with Caddy kept from touching anything outside the test."""
    private = "{\nadmin off\nskip_install_trust\nauto_https disable_redirects\n"
    private += "default_bind 127.0.0.1\n}\n"
    (folder / "Caddyfile").write_text(f"{private}import {ROOT / 'docs' / 'Caddyfile'}\n")
    command = [programs.require(CADDY, Settings()), "run", "--config", folder / "Caddyfile"]
    variables = {"HOME": str(folder), "SITE": site, "UPSTREAM": upstream.removeprefix("http://")}
    running.enter_context(Child(command, env=variables))
    eventually(lambda: list(folder.glob("**/certificates/**/*.json")))
    trusted = ssl.create_default_context(cafile=next(folder.glob("**/root.crt")))
    return httpx2.Client(base_url=site, verify=trusted, timeout=60)
