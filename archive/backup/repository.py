"""A backup folder.

    objects/ab/abcdef...        every file once, named by its SHA-256
    snapshots/TIME.json         a manifest: which objects are the database and each item's files

The database is a SQLite file whichever stack it came from. A manifest is written last, so a
snapshot that was interrupted simply doesn't exist.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from archive.errors import BadInputError, NotFoundError
from archive.media_folder import sha256_of, sync, write_hashed

FORMAT = 1


class SavedFile(BaseModel):
    sha256: str
    size: int
    modified_ns: int


class Manifest(BaseModel):
    format: int = FORMAT
    database: SavedFile
    # By item id, and then by file name.
    items: dict[str, dict[str, SavedFile]]

    def files(self) -> Iterator[tuple[str, SavedFile]]:
        yield "the database", self.database
        for item_id, saved in self.items.items():
            yield from ((f"{item_id}/{name}", file) for name, file in saved.items())


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root

    @contextmanager
    def writing(self) -> Iterator[None]:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("objects", "snapshots"):
            (self.root / name).mkdir(mode=0o700, exist_ok=True)
        with FileLock(self.root / "lock"):
            yield

    def snapshots(self) -> list[str]:
        """The oldest first."""
        return sorted(path.stem for path in self.root.glob("snapshots/*.json"))

    def manifest(self, name: str | None = None) -> Manifest:
        names = self.snapshots()
        if not names:
            raise NotFoundError(f"There is no backup in {self.root}.")
        if name and name not in names:
            raise NotFoundError(f"There is no snapshot '{name}'. There are: {', '.join(names)}")
        path = self.root / "snapshots" / f"{name or names[-1]}.json"
        try:
            fields = json.loads(path.read_bytes())
            if fields["format"] > FORMAT:
                raise BadInputError(f"{path} was written by a newer Haystack, which it needs.")
            return Manifest.model_validate(fields)
        except (ValidationError, ValueError, KeyError, TypeError) as error:
            raise BadInputError(f"The manifest {path} is damaged.") from error

    def add_manifest(self, manifest: Manifest) -> str:
        name = datetime.now(UTC).strftime("%Y%m%dT%H%M%S%fZ")
        partial = self.root / "snapshots" / "manifest.part"
        partial.write_text(manifest.model_dump_json())
        sync(partial)
        sync(partial.rename(partial.with_name(f"{name}.json")).parent)
        return name

    def has(self, file: SavedFile) -> bool:
        path = self._object(file.sha256)
        return path.exists() and path.stat().st_size == file.size

    def add(self, source: Path) -> SavedFile:
        facts, partial = source.stat(), self.root / "objects" / "object.part"
        sha256 = _copy(source, partial)
        target = self._object(sha256)
        target.parent.mkdir(exist_ok=True)
        sync(partial.replace(target).parent)
        return SavedFile(sha256=sha256, size=facts.st_size, modified_ns=facts.st_mtime_ns)

    def extract(self, label: str, file: SavedFile, target: Path) -> None:
        if not self.has(file) or _copy(self._object(file.sha256), target) != file.sha256:
            target.unlink(missing_ok=True)
            raise BadInputError(f"The backup's copy of {label} is missing or damaged.")

    def verify(self) -> int:
        """Read every file of every snapshot, and return how many there are."""
        self.manifest()
        wanted = self._wanted()
        faults = [
            f"  {label}: {self._object(sha256)}"
            for sha256, (label, file) in wanted.items()
            if not self.has(file) or sha256_of(self._object(sha256)) != sha256
        ]
        if faults:
            advice = "Delete any that exist, and the next backup copies them again if it can:"
            raise BadInputError("\n".join([f"Files are missing or damaged. {advice}", *faults]))
        return len(wanted)

    def prune(self, keep: int) -> None:
        for name in self.snapshots()[:-keep]:
            (self.root / "snapshots" / f"{name}.json").unlink()
        wanted = self._wanted()
        for path in self.root.glob(f"objects/??/{'?' * 64}"):
            if path.name not in wanted:
                path.unlink()

    def _wanted(self) -> dict[str, tuple[str, SavedFile]]:
        manifests = map(self.manifest, self.snapshots())
        return {file.sha256: (label, file) for each in manifests for label, file in each.files()}

    def _object(self, sha256: str) -> Path:
        return self.root / "objects" / sha256[:2] / sha256


def _copy(source: Path, target: Path) -> str:
    with source.open("rb") as content:
        return write_hashed(content, target)[1]
