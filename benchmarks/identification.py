"""Enrols 25 voices from 10 s each, and counts who is named in their other clips and strangers'."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import typer

from benchmarks.recordings import RATE, Clip, all_clips, over_telephone, read, write
from benchmarks.server import Server, temporary_server
from benchmarks.targets import conclude

VOICES, SAMPLE_S = 25, 10
TARGET_RIGHT, TARGET_STRANGERS = 95, 2
SETS = ("librispeech", "librispeech-voices", "speechocean")


def split(corpus: Path) -> tuple[dict[str, list[Clip]], list[Clip], list[Clip]]:
    """The samples by speaker, those speakers' other clips, and strangers' clips."""
    by_speaker: dict[str, list[Clip]] = defaultdict(list)
    for clip in all_clips(corpus):
        if clip.set in SETS and clip.speaker:
            by_speaker[clip.speaker].append(clip)
    samples: dict[str, list[Clip]] = {}
    known, strangers = [], []
    for speaker, own in sorted(by_speaker.items()):
        needed = 1 + int(np.searchsorted(np.cumsum([clip.seconds for clip in own]), SAMPLE_S))
        if needed < len(own) and len(samples) < VOICES:
            samples[speaker] = own[:needed]
            known += own[needed:]
        else:
            strangers += own
    return samples, known, strangers


def names_given(server: Server, files: list[Path]) -> list[list[str | None]]:
    """For each file, its speakers' names, the one who says most first."""
    ids, names = [server.upload(file, language="en") for file in files], []
    for item_id in ids:
        server.finished(item_id)
        speakers = server.get(f"/items/{item_id}/speakers")["results"]
        names.append([each["voice"] for each in sorted(speakers, key=lambda s: -s["seconds"])])
    return names


def main(corpus: Path) -> None:
    samples, known, strangers = split(corpus)
    print(f"{len(samples)} voices, {len(known)} of their clips, {len(strangers)} of strangers")
    with temporary_server() as server:
        for name, clips in samples.items():
            sound = np.concatenate([read(clip.file) for clip in clips])[: SAMPLE_S * RATE]
            write(sample := server.folder / "sample.wav", [sound])
            files = {"file": sample.read_bytes()}
            server.api.post("/voices", files=files, data={"name": name}).raise_for_status()
        clear = [clip.file for clip in known + strangers]
        narrow = [over_telephone(f, server.folder / f"{n}.wav") for n, f in enumerate(clear)]
        scores = []
        for quality, tested in (("clear", clear), ("telephone", narrow)):
            names = names_given(server, tested)
            pairs = list(zip(names, known, strict=False))
            right = 100 * np.mean([given[:1] == [clip.speaker] for given, clip in pairs])
            wrong = 100 * np.mean(
                [bool(set(given) - {None, clip.speaker}) for given, clip in pairs]
            )
            named = 100 * np.mean([any(given) for given in names[len(known) :]])
            print(f"{quality:10} {right:.1f}% right, {wrong:.1f}% wrong, {named:.1f}% of strangers")
            scores.append({"right": right >= TARGET_RIGHT, "strangers": named <= TARGET_STRANGERS})
    conclude({name: bool(is_met) for name, is_met in scores[0].items()})


if __name__ == "__main__":
    typer.run(main)
