"""Decides whether an upload is something that Haystack can use, and describes it."""

from pathlib import Path

from archive.drafts import Probe
from archive.media_info import MediaInfo
from archive.settings import Settings
from workers.documents.formats import document_format
from workers.media.probe import probe
from workers.media.tools import MediaFile


def describe_upload(file: MediaFile, filename: str, max_duration_hours: float) -> MediaInfo:
    with file.path.open("rb") as content:
        found = document_format(content, filename)
    return MediaInfo(container=found) if found else probe(file, max_duration_hours)


def prober(settings: Settings, ffmpeg: Path, filename: str) -> Probe:
    return lambda path: describe_upload(
        MediaFile(path, ffmpeg), filename, settings.max_duration_hours
    )
