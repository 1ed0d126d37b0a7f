"""How far a searched word's moment is from where the word is spoken.

The reference times are model-labelled: wav2vec2, a different kind of model, reads each clip alone.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
import typer
from transformers import AutoModelForCTC, AutoProcessor

from benchmarks.recordings import RATE, Samples, clips_in, ffmpeg, read, silence, write
from benchmarks.server import Server, temporary_server

REFERENCE_MODEL = "facebook/wav2vec2-base-960h"
TARGET_S = 0.5
TARGET_SHARE = 0.98
CLIPS = 30
PICTURE = ("-f", "lavfi", "-i", "color=size=64x64:rate=5")


def reference_words(clips: list[Samples]) -> Iterator[list[tuple[str, float]]]:
    processor = AutoProcessor.from_pretrained(REFERENCE_MODEL)
    model = AutoModelForCTC.from_pretrained(REFERENCE_MODEL)
    for clip in clips:
        with torch.no_grad():
            logits = model(
                **processor(clip / 32768, sampling_rate=RATE, return_tensors="pt")
            ).logits
        words = processor.decode(logits[0].argmax(-1), output_word_offsets=True).word_offsets
        yield [(word["word"].lower(), word["start_offset"] * 0.02) for word in words]


def awkward_files(folder: Path, clips: list[Samples]) -> Iterator[tuple[str, Path, list[float]]]:
    """Each case's name, its file, and the second at which each clip starts in it."""
    plain, sparse = folder / "plain.wav", folder / "sparse.wav"
    starts = write(plain, clips)
    yield "plain", plain, starts
    spaced = [part for clip in clips for part in (silence(20), clip)]
    yield "20 s of silence before each clip", sparse, write(sparse, spaced)[1::2]
    gap_at, gapped = starts[len(starts) // 3], folder / "gap.mkv"
    ffmpeg("-i", plain, "-af", f"asetpts='PTS+gte(T,{gap_at})*7/TB'", "-c:a", "flac", gapped)
    yield "a 7 s gap in the timestamps", gapped, [s + 7 * (s >= gap_at) for s in starts]
    for container in ("mp4", "ts"):
        late, length = folder / f"late.{container}", str(starts[-1] + 30)
        ffmpeg(*PICTURE, "-itsoffset", "5", "-i", plain, "-t", length, "-bf", "0", late)
        yield f"sound starts 5 s late ({container})", late, [start + 5 for start in starts]


def word_errors(server: Server, item_id: str, spoken: list[tuple[str, float]]) -> list[float]:
    """For longer words that were recognised, and said once: stems rule out near twins too."""
    stems = [word[:4] for word, _ in spoken]
    once = [(w, at) for w, at in spoken if len(w) >= 4 and stems.count(w[:4]) == 1]
    found = ((server.moments(item_id, f"transcript:{word}"), at) for word, at in once)
    return [abs(moments[0]["start"] - at) for moments, at in found if len(moments) == 1]


def sentence_errors(server: Server, corpus: Path) -> list[float]:
    """For English words of one-sentence Spanish clips, against where the clip's sound begins."""
    clips = [c for c in clips_in(corpus, "es") if not set(c.text.strip()[:-1]) & set(".?!,")]
    sounds = [read(clip.file) for clip in clips]
    file = server.folder / "spanish.wav"
    starts = write(file, [np.concatenate([sound, silence(1)]) for sound in sounds])
    item_id = server.finished(server.upload(file, language="es"))["id"]
    english = [(clip.english or "").lower() for clip in clips]
    errors = []
    for text, sound, start in zip(english, sounds, starts, strict=True):
        loudness = np.abs(sound.astype(np.int32))
        onset = start + int(np.argmax(loudness > loudness.max() / 8)) / RATE
        for word in filter(str.isalpha, text.split()):
            is_telling = len(word) >= 5 and " ".join(english).count(word[:4]) == 1
            if is_telling and len(moments := server.moments(item_id, f"english:{word}")) == 1:
                errors.append(abs(moments[0]["start"] - onset))
    return errors


def report(name: str, errors: list[float]) -> bool:
    share = float(np.mean(np.array(errors) <= TARGET_S))
    print(
        f"{name:34} {len(errors):4} words  median {np.median(errors):.2f} s  "
        f"worst {max(errors):5.2f} s  within {TARGET_S} s: {share:.1%}",
        flush=True,
    )
    return share >= TARGET_SHARE


def main(corpus: Path) -> None:
    clips = [read(clip.file) for clip in clips_in(corpus, "en")[:CLIPS]]
    words, met = list(reference_words(clips)), []
    with temporary_server() as server:
        for name, file, starts in awkward_files(server.folder, clips):
            item_id = server.finished(server.upload(file, language="en"))["id"]
            placed = zip(starts, words, strict=True)
            spoken = [(word, start + at) for start, each in placed for word, at in each]
            met.append(report(name, word_errors(server, item_id, spoken)))
        met.append(report("English hit to Spanish sentence", sentence_errors(server, corpus)))
    if not all(met):
        raise SystemExit("Target missed")


if __name__ == "__main__":
    typer.run(main)
