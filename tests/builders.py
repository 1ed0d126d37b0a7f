"""Makes the files and rows that tests need."""

import io
import itertools
import re
import secrets
from functools import cache
from pathlib import Path

import numpy as np

from archive import drafts
from archive.access import Viewer
from archive.details import Details
from archive.jobs import JobPlan
from archive.media_info import AudioTrack, MediaInfo
from archive.outbox import mark_changed
from archive.search.indexer import index_pending
from archive.tables import Item, Segment, User
from benchmarks.recordings import RATE, ffmpeg, read, silence, write

PICTURE = ("-f", "lavfi", "-i", "testsrc2=size=320x180:rate=10")
TONE = ("-f", "lavfi", "-i", "sine=frequency=440")
_noise_seeds = itertools.count()


@cache
def clip(name):
    return read(Path(__file__).parent / "clips" / f"{name}.opus")


def recording(target, *parts):
    """Clips by name and silences in seconds, as a WAV file. Returns where each clip starts."""
    sounds = [clip(part) if isinstance(part, str) else silence(part) for part in parts]
    # A faint tail that is never the same keeps the file from being a duplicate.
    tail = np.random.default_rng(next(_noise_seeds)).integers(-2, 3, RATE // 10, np.int16)
    starts = write(target, [*sounds, tail])
    return [start for start, part in zip(starts, parts, strict=False) if isinstance(part, str)]


def quiet_file(folder, name="quiet.wav", seconds=1):
    recording(folder / name, seconds)
    return folder / name


def made_by_ffmpeg(target, *arguments):
    ffmpeg(*arguments, "-metadata", f"comment={secrets.token_hex(4)}", target)
    return target


def add_user(archive, name="ana", role="analyst"):
    with archive.database.write() as db:
        user = User(name=name, folded_name=name, role=role, created_at=0)
        db.add(user)
    return Viewer(user.id, name, role)


def add_draft(archive, viewer, content=None, seconds=10):
    info = MediaInfo(
        container="wav",
        duration_ms=seconds * 1000,
        duration_is_declared=True,
        start_ms=0,
        bit_rate=None,
        video=None,
        audio=AudioTrack(index=0, codec="pcm_s16le", channels=1, sample_rate=RATE, bit_rate=None),
        audio_tracks=1,
        recorded=None,
    )
    file = io.BytesIO(content or secrets.token_bytes(8))
    return drafts.create_draft(archive, viewer, "x", file, lambda path: info)


def add_item(archive, viewer, plans=(), content=None, seconds=10, **details):
    draft = add_draft(archive, viewer, content, seconds)
    return drafts.submit_draft(archive, viewer, draft.id, Details(**details), lambda _: plans)[0]


def plan(stage, *needs, queue="media"):
    return JobPlan(stage, queue, needs)


def add_sentences(archive, item_id, *sentences, language="en"):
    """Each is a text, or a text and its English. They start 10 s apart; a word takes 0.5 s."""
    with archive.database.write() as db:
        for number, sentence in enumerate(sentences):
            text, english = (sentence, None) if isinstance(sentence, str) else sentence
            start = number * 10_000
            words = [
                [*word.span(), start + 500 * place, start + 500 * place + 500, 1.0]
                for place, word in enumerate(re.finditer(r"[\u4e00-\u9fff]|\S+", text))
            ]
            db.add(
                Segment(
                    item_id=item_id,
                    start_ms=start,
                    end_ms=words[-1][3],
                    language=language,
                    text=text,
                    words=words,
                    model="written",
                    english=english,
                    english_kind=english and "machine",
                )
            )
        item = db.get(Item, item_id)
        item.language_amounts = {language: 1000}
        mark_changed(db, item)


def index_all(archive):
    while index_pending(archive):
        pass
