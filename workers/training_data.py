"""Writes the archive's trusted speech as a Hugging Face audio folder or Kaldi data directories."""

import json
import wave
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Literal

from sqlalchemy import or_, select

from archive import programs
from archive.access import TEAM, TRASH_MARK, is_open_to
from archive.errors import ConflictError, NotFoundError
from archive.store import Archive
from archive.tables import Captions, Edit, Item, Reader
from archive.training.utterances import Utterance, split_by_person, utterances_of
from decoder.client import SAMPLE_RATE
from workers.media.sound import sound_blocks
from workers.media.tools import MediaFile
from workers.speech.rereading import Rereader

Layout = Literal["huggingface", "kaldi"]


def export_training(
    archive: Archive,
    folder: Path,
    layout: Layout,
    language: str | None,
    test_share: float,
    with_restricted: bool,
) -> list[Utterance]:
    if folder.exists() and any(folder.iterdir()):
        raise ConflictError(f"{folder} is not empty. Name a new folder.")
    is_untrashed = ~Item.readers.any(Reader.reader.startswith(TRASH_MARK))
    has_words = or_(*(Item.id.in_(select(table.item_id)) for table in (Captions, Edit)))
    wanted = select(Item).where(has_words, is_untrashed if with_restricted else is_open_to([TEAM]))
    with archive.database.read() as db:
        items = {item.id: item for item in db.scalars(wanted.order_by(Item.id))}
        found = [u for i in items for u in utterances_of(db, i) if language in (None, u.language)]
        split_by_person(db, found, test_share)
    if not found:
        raise NotFoundError(
            "There is nothing to export yet. It takes a corrected sentence, or captions that agree "
            "with the transcript, in an item that is open to the team."
        )
    ffmpeg, by_sound = programs.require(programs.FFMPEG, archive.settings), defaultdict(list)
    for each in found:
        by_sound[each.item_id, each.channel].append(each)
    for (item_id, channel), own in by_sound.items():
        original = MediaFile(archive.media.original(item_id), ffmpeg)
        with closing(sound_blocks(original, items[item_id].info, channel)) as blocks:
            by_span = {(each.start_ms, each.end_ms): each for each in own}
            sound = Rereader(blocks, list(by_span))
            for span, each in sorted(by_span.items()):
                _write_sound(folder / each.split / f"{_name(each)}.wav", sound.take([span])[0].pcm)
    for split in {each.split for each in found}:
        listed = sorted((each for each in found if each.split == split), key=_name)
        (_list_for_kaldi if layout == "kaldi" else _list_for_hugging_face)(folder / split, listed)
    return found


def _name(utterance: Utterance) -> str:
    """Kaldi wants it to start with the speaker's."""
    place = f"{utterance.item_id}-{utterance.channel or 0}-{utterance.start_ms:09}"
    return f"{utterance.person}-{place}-{utterance.end_ms:09}"


def _write_sound(target: Path, pcm: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(target), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(pcm)


def _list_for_hugging_face(folder: Path, utterances: Sequence[Utterance]) -> None:
    rows = (
        {
            "file_name": f"{_name(each)}.wav",
            "text": each.text,
            "language": each.language,
            "speaker": each.person,
            "origin": each.origin,
            "item": each.item_id,
            "start": each.start_ms / 1000,
            "end": each.end_ms / 1000,
        }
        for each in utterances
    )
    _write_lines(folder / "metadata.jsonl", [json.dumps(row, ensure_ascii=False) for row in rows])


def _list_for_kaldi(folder: Path, utterances: Sequence[Utterance]) -> None:
    named, by_person = [(_name(each), each) for each in utterances], defaultdict(list)
    for name, each in named:
        by_person[each.person].append(name)
    _write_lines(folder / "wav.scp", [f"{name} {folder.resolve() / name}.wav" for name, _ in named])
    _write_lines(folder / "text", [f"{name} {each.text}" for name, each in named])
    _write_lines(folder / "utt2spk", [f"{name} {each.person}" for name, each in named])
    _write_lines(folder / "spk2utt", [" ".join([who, *own]) for who, own in by_person.items()])


def _write_lines(target: Path, lines: list[str]) -> None:
    target.write_text("".join(f"{line}\n" for line in lines), "utf-8")
