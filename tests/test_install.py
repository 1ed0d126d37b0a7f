"""A built wheel, away from the source, on a machine that was handed everything in a folder."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from benchmarks.server import Server
from tests.builders import recording

ROOT = Path(__file__).parents[1]
# Any attempt at the network then fails at once, on this machine.
NO_NETWORK = dict.fromkeys(("https_proxy", "HTTPS_PROXY", "HF_ENDPOINT"), "http://127.0.0.1:9")


def install_wheel(folder):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    venv.create(folder / "env")
    python = folder / "env" / "bin" / "python"
    install = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        "--no-index",
    ]
    subprocess.run([*install, *folder.glob("*.whl")], check=True)
    # The dependencies are borrowed; the source, which is linked from there too, is not.
    packages = next(folder.glob("env/lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert (packages / "solr" / "conf" / "schema.xml").exists()
    return python.with_name("haystack")


def test_the_wheel_serves_from_any_folder_with_no_network(tmp_path):
    program, desk = [install_wheel(tmp_path)], tmp_path / "desk"
    for own_package in ("app", "workers", "decoder"):
        (desk / own_package).mkdir(parents=True)
        (desk / own_package / "__init__.py").write_text("raise SystemExit('the wrong package')")
    models = {"speech_model": "openai/whisper-tiny"}
    Server(desk, program=program, **models).command("fetch", "--to", tmp_path / "bundle")

    server = Server(desk, program=program, cache_dir=str(tmp_path / "cache"), **models)
    server.environment |= NO_NETWORK | {"HF_HOME": str(tmp_path / "hub"), "PATH": os.defpath}
    server.command("fetch", "--from", tmp_path / "bundle")
    server.start()
    try:
        recording(tmp_path / "a.wav", "en-elephant")
        item_id = server.finished(server.upload(tmp_path / "a.wav"))["id"]
        assert server.moments(item_id, "elephant")
        for path in ("/", "/static/base.css"):
            assert server.api.get(server.url + path).status_code == 200
    finally:
        server.stop()
    assert "Fetching" not in server.log.read_text()
