"""Makes items of a request's files, and notes what became of each."""

import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy.orm import Session

from archive import drafts
from archive.access import Viewer
from archive.batches import records
from archive.details import Details
from archive.errors import BadInputError
from archive.store import Archive
from archive.submitting import submit_draft
from archive.tables import Batch, BatchEntry, Draft, Item
from archive.typed_text import clean_filename
from workers.batches.manifest import SIDECAR_SUFFIX, Listed, Manifest, read_sidecar
from workers.batches.unpacking import Part
from workers.intake import prober
from workers.stages import plan_jobs

ZIPPED_MANIFEST = re.compile(r"(?i).*/manifest\.(csv|tsv|xlsx|json)")
PROBES_AT_ONCE = 4
# Stored and probed together, and then entered in their order.
FILES_PER_STEP = 32


class Verdict(NamedTuple):
    """Without `details`, the file is not taken."""

    details: Details | None
    outcome: records.Outcome = "skipped"
    reason: str | None = None
    manifest_row: int | None = None


def zipped_manifest(parts: Sequence[Part]) -> Part | None:
    found = [p for p in parts if p.is_zipped and ZIPPED_MANIFEST.fullmatch(p.path)]
    if len(found := [part for part in found if not part.is_clutter]) > 1:
        raise BadInputError(f"There are two manifests: {found[0].path} and {found[1].path}.")
    return next(iter(found), None)


class Receiver:
    def __init__(
        self, archive: Archive, ffmpeg: Path, viewer: Viewer, announce: Callable[[], None]
    ) -> None:
        self._archive, self._ffmpeg, self._viewer = archive, ffmpeg, viewer
        self._announce = announce

    def receive(
        self, batch_id: str, request: str, parts: Sequence[Part], manifest: Part | None, more: bool
    ) -> None:
        """`request` is the same when it is sent again, which goes on from where it broke off."""
        with self._archive.database.read() as db:
            batch = records.own_batch(db, self._viewer, batch_id)
            verdicts = _verdicts(parts, manifest, batch.manifest, Details(**batch.shared))
            earlier = db.scalars(records.entries_of(batch_id).filter_by(request=request)).all()
        taken = {entry.place for entry in earlier}
        received_at = earlier[0].received_at if earlier else time.time()
        same = {"batch_id": batch_id, "request": request, "received_at": received_at}
        places = [place for place in range(len(parts)) if place not in taken]
        with ThreadPoolExecutor(PROBES_AT_ONCE) as pool:
            for first in range(0, len(places), FILES_PER_STEP):
                step = places[first : first + FILES_PER_STEP]
                stored = {
                    n: pool.submit(self._store, parts[n]) for n in step if verdicts[n].details
                }
                for n in step:
                    entry = BatchEntry(place=n, filename=parts[n].path, **same)
                    with suppress(records.AlreadyEnteredError):
                        self._enter(entry, verdicts[n], stored.get(n))
                self._announce()
        with self._archive.database.write() as db:
            if not more:
                records.close(db, db.get_one(Batch, batch_id, with_for_update=True))

    def _store(self, part: Part) -> Draft:
        archive, name = self._archive, clean_filename(part.path)
        archive.media.check_usable(part.size)
        with part.open() as content:
            probe = prober(archive.settings, self._ffmpeg, name)
            return drafts.store_file(archive, self._viewer, name, content, probe)

    def _enter(self, entry: BatchEntry, verdict: Verdict, stored: Future[Draft] | None) -> None:
        details, entry.outcome, entry.reason, entry.manifest_row = verdict
        if stored and details:

            def with_item(db: Session, item: Item) -> None:
                is_new = item.id == stored.result().id
                entry.outcome, entry.item_id = "added" if is_new else "duplicate", item.id
                records.enter(db, entry, item if is_new else None)

            try:
                given = self._viewer, stored.result(), details, plan_jobs
                submit_draft(self._archive, *given, also=with_item)
                return
            except BadInputError as error:
                entry.outcome, entry.reason = "refused", str(error)
        with self._archive.database.write() as db:
            records.enter(db, entry)


def _verdicts(
    parts: Sequence[Part], manifest_part: Part | None, rows: list[Listed], shared: Details
) -> list[Verdict]:
    """A manifest's word counts most, then a sidecar's, and then the batch's."""
    manifest, verdicts, sidecars = Manifest(rows), dict[int, Verdict](), dict[str, Details]()
    others = (part for part in parts if not part.path.lower().endswith(SIDECAR_SUFFIX))
    stems = {part.path.rpartition(".")[0] for part in others}
    for place, part in enumerate(parts):
        if part.is_clutter:
            verdicts[place] = Verdict(None, reason="It is an operating system's own file.")
        elif part is manifest_part:
            verdicts[place] = Verdict(None, reason="It was read as the manifest.")
        elif part.path.lower().endswith(SIDECAR_SUFFIX):
            stem = part.path[: -len(SIDECAR_SUFFIX)]
            try:
                with part.open() as content:
                    sidecars[stem] = read_sidecar(content)
                use = "It gave its file's details." if stem in stems else "Its file was not sent."
                verdicts[place] = Verdict(None, reason=use)
            except BadInputError as error:
                verdicts[place] = Verdict(None, "refused", str(error))
    for place, part in enumerate(parts):
        if place not in verdicts:
            details = sidecars.get(part.path.rpartition(".")[0], Details()).over(shared)
            verdicts[place] = _by_row(manifest.row_for(part.path), details)
    return [verdicts[place] for place in range(len(parts))]


def _by_row(row: Listed | None, lesser: Details) -> Verdict:
    if row is None:
        return Verdict(lesser)
    if fault := row.get("fault"):
        return Verdict(None, "refused", f"Row {row['row']} of the manifest: {fault}", row["row"])
    return Verdict(Details(**row["details"]).over(lesser), manifest_row=row["row"])
