"""Makes one file of a stream's closed item, which then goes on as an upload would."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from archive import jobs
from archive.media_folder import ORIGINAL, sha256_of, sync
from archive.media_info import MediaInfo
from archive.streams.items import transcribe_job
from archive.streams.tape import Tape
from archive.tables import JobState
from decoder.client import SAMPLE_RATE
from workers.media.probe import probe
from workers.media.tools import Run, time_limit_s
from workers.stage import SPEECH, Outcome, Task
from workers.stages.live import IS_ROUGH


def assemble(task: Task, plan_jobs: Callable[[MediaInfo], list[jobs.JobPlan]]) -> Outcome:
    tape = Tape(task.folder)
    if task.item.live_state:
        with task.scratch() as scratch:
            _join(task, tape, scratch, whole := scratch / "whole")
            sync(whole)
            sync(whole.replace(task.folder / ORIGINAL).parent)
        info = probe(task.original, task.archive.settings.max_duration_hours)
        sha256, size = sha256_of(task.original.path), task.original.path.stat().st_size
        with task.saving("") as (db, item):
            hearing = transcribe_job(item)
            hearing.queue = SPEECH
            if hearing.state == JobState.DONE and hearing.checkpoint.get(IS_ROUGH):
                jobs.run_again(db, item, [hearing.stage])
            jobs.schedule(db, item, plan_jobs(info))
            item.sha256, item.size, item.live_state = sha256, size, None
            item.media, item.duration_ms = info.model_dump(), info.duration_ms
            # It goes on playing until the playback stage has had its say.
            item.playback_file, item.playback_type = ORIGINAL, f"{info.kind}/mp4"
    for file in tape.files():
        file.unlink()
    return Outcome()


def _join(task: Task, tape: Tape, scratch: Path, target: Path) -> None:
    """Each take is given the time until the next, so a gap stays a gap."""
    starts = sorted({piece.take_ms for piece in tape.pieces()})
    lines = []
    for start_ms, next_ms in pairwise([*starts, 0]):
        (scratch / f"{start_ms}.ts").symlink_to(tape.take(start_ms))
        lines += [f"file {start_ms}.ts", *[f"duration {next_ms - start_ms}ms"] * bool(next_ms)]
    (script := scratch / "takes").write_text("\n".join(lines))
    given = ["-fflags", "+discardcorrupt", "-f", "concat", "-i", f"file:{script}", "-c", "copy"]
    if not starts:
        # Its recorder died within its first piece.
        given = [
            "-f",
            "s16le",
            "-ar",
            str(SAMPLE_RATE),
            "-i",
            f"file:{tape.sound}",
            "-af",
            "apad=pad_dur=0.1",
        ]
    written = ["-f", "mp4", "-movflags", "+faststart", f"file:{target}"]
    command = [str(task.ffmpeg), "-nostdin", "-v", "error", *given, *written]
    b"".join(Run(command, script, time_limit_s(task.item.duration_ms, 1), task.check))
