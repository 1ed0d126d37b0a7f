"""The cache of converted models. Only `fetch` uses the network."""

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.request import urlretrieve

from filelock import FileLock

# Raise this when converted folders change, so that they are built again.
FORMAT = 3
SMALL_FILES = ["*.json", "*.txt", "*.spm", "*.model"]
# Its makers publish the weights only in their package, whose own dependencies are not needed.
RESEMBLYZER = "resemblyzer==0.1.4"
RESEMBLYZER_SHA256 = "8f12eb2f1a9982d32e8db7856de754709b59c93a77bcf0ff536584b619a9dd1f"
VOSK_MODELS = "https://alphacephei.com/vosk/models"

Converter = Callable[[Path, Path], None]


class ModelStore:
    def __init__(self, cache_dir: Path) -> None:
        self._root = cache_dir / "models" / f"v{FORMAT}"

    def folder(self, name: str) -> Path:
        readable = re.sub(r"[^\w.-]+", "-", name).strip("-.")[-60:]
        # A checkpoint that is trained further in its folder is a new model.
        marks = (Path(_source(name), mark) for mark in ("config.json", "am/final.mdl"))
        saved_at = max((file.stat().st_mtime for file in marks if file.exists()), default="")
        key = hashlib.sha256(f"{name}{saved_at}".encode()).hexdigest()[:8]
        return self._root / f"{readable}-{key}"

    def first_ready(self, names: Iterable[str]) -> str | None:
        return next((name for name in names if self.folder(name).is_dir()), None)

    def failure(self, name: str) -> str | None:
        """Why the last fetch failed."""
        note = self._beside(name, "failed")
        return note.read_text() if note.exists() else None

    def fetch(self, name: str, convert: Converter) -> None:
        """Download and convert a hub model or a folder, or record why that failed."""
        self._root.mkdir(parents=True, exist_ok=True)
        with (
            FileLock(self._beside(name, "lock")),
            tempfile.TemporaryDirectory(dir=self._root) as scratch,
        ):
            if self.folder(name).is_dir():
                return
            target = Path(scratch) / "model"
            target.mkdir()
            try:
                convert(_obtain(name, scratch), target)
            except Exception as error:  # noqa: BLE001 - the hub and each loader have their own kinds
                reason = (
                    str(error).strip().partition("\n")[0].removeprefix("Got: ")
                    or type(error).__name__
                )
                self._beside(name, "failed").write_text(reason)
            else:
                target.rename(self.folder(name))
                self._beside(name, "failed").unlink(missing_ok=True)

    def copy_from(self, other: "ModelStore", name: str) -> None:
        """A failure is copied too, so that a machine with no network doesn't try again."""
        self._root.mkdir(parents=True, exist_ok=True)
        if other.folder(name).is_dir() and not self.folder(name).is_dir():
            shutil.copytree(other.folder(name), self._beside(name, "part"), dirs_exist_ok=True)
            self._beside(name, "part").rename(self.folder(name))
        elif reason := other.failure(name):
            self._beside(name, "failed").write_text(reason)

    def _beside(self, name: str, suffix: str) -> Path:
        return Path(f"{self.folder(name)}.{suffix}")


def _source(name: str) -> str:
    """A name may start with the engine that the model is converted for."""
    return re.sub(r"^(faster-whisper|vosk):", "", name)


def _obtain(stored_name: str, scratch: str) -> Path:
    name = _source(stored_name)
    if Path(name).is_dir():
        return Path(name)
    if name.startswith("vosk-model-") and not Path(name).exists():
        name = urlretrieve(f"{VOSK_MODELS}/{name}.zip", Path(scratch, "model.zip"))[0]  # noqa: S310
    if Path(name).is_file():
        shutil.unpack_archive(name, Path(scratch, "unpacked"), "zip")
        return Path(scratch, "unpacked")
    if Path(name).is_absolute():
        raise FileNotFoundError("there is no such folder")
    if name == RESEMBLYZER:
        return _unpack_resemblyzer(Path(scratch))
    from huggingface_hub import snapshot_download

    for weights in ("model*.safetensors", "pytorch_model*.bin", "*.onnx"):
        folder = Path(snapshot_download(name, allow_patterns=[*SMALL_FILES, weights]))
        if any(folder.glob(weights)):
            break
    return folder


def _unpack_resemblyzer(scratch: Path) -> Path:
    """Through pip, which knows the user's package index."""
    (scratch / "wanted.txt").write_text(f"{RESEMBLYZER} --hash=sha256:{RESEMBLYZER_SHA256}")
    command = [sys.executable, "-P", "-m", "pip", "download", "--no-deps", "-r", "wanted.txt"]
    done = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
    if done.returncode:
        raise OSError(done.stderr.strip().rpartition("\n")[2])
    shutil.unpack_archive(next(scratch.glob("*.whl")), scratch / "package", "zip")
    return scratch / "package"
