"""The subtitle tracks inside a recording."""

from archive.languages import find_language
from archive.media_info import MediaInfo, SubtitleTrack
from archive.tables import Segment, SegmentKind
from workers.documents.plain import cues
from workers.media.tools import MediaError, source, time_limit_s
from workers.stage import MEDIA, Outcome, Stage, Task
from workers.text.writing import Writer

# These hold pictures of the words, not the words.
DRAWN = {"dvd_subtitle", "dvb_subtitle", "hdmv_pgs_subtitle", "xsub"}


def read_subtitles(task: Task) -> Outcome:
    tracks, notices = task.item.info.subtitles, list(task.checkpoint.get("notices", []))
    for number, track in list(enumerate(tracks, 1))[task.checkpoint.get("tracks", 0) :]:
        rows = []
        if track.codec in DRAWN:
            notices.append(f"Subtitle track {number} is made of pictures, and was not read.")
        else:
            try:
                rows = _segments(task, track, f"track {number}")
            except MediaError:
                notices.append(f"Subtitle track {number} can't be read.")
        task.report(number / len(tracks))
        with task.saving("ffmpeg", tracks=number, notices=notices) as (db, _):
            db.add_all(rows)
    return Outcome(" ".join(notices) or None)


def _segments(task: Task, track: SubtitleTrack, origin: str) -> list[Segment]:
    found = cues(_as_srt(task, task.item.info, track))
    tagged = find_language(track.language or "")
    writer = Writer(task.item.id, SegmentKind.SUBTITLE, [tagged] if tagged else [])
    writer.look_ahead([text for text, _ in found])
    return [row for text, span in found for row in writer.segments(text, origin, None, span)]


def _as_srt(task: Task, info: MediaInfo, track: SubtitleTrack) -> str:
    graph = source()[str(track.index)].output("pipe:", f="srt")
    written = b"".join(task.original.ffmpeg(graph, time_limit_s(info.duration_ms, 1)))
    return written.decode(errors="replace")


SUBTITLES = Stage(
    "subtitles", MEDIA, read_subtitles, needs=("probe",), applies=lambda info: bool(info.subtitles)
)
