"""Diarization error on conversations joined from different speakers' clips, and on meetings."""

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import typer

from app.evaluation.turns import TurnErrors, Turns, read_rttm, turn_errors
from benchmarks.machine import describe_cpu
from benchmarks.recordings import RATE, Clip, Samples, all_clips, read, silence, write
from benchmarks.server import temporary_server
from benchmarks.targets import conclude
from decoder.activity import SpeechDetector
from decoder.protocol import ACTIVITY_FRAME_SAMPLES

CONVERSATIONS, CLIPS_EACH = 12, 4
TARGETS, TARGET_SPEED = {"joined": 5, "meetings": 25}, 100


def trimmed(clip: Clip, detector: SpeechDetector) -> Samples:
    """Without the silence at its ends, so that all of it is a turn."""
    sound = read(clip.file)
    sound = sound[: len(sound) - len(sound) % ACTIVITY_FRAME_SAMPLES]
    spoken = np.flatnonzero(detector.probabilities(sound.tobytes()) > 0.5)
    return sound[spoken[0] * ACTIVITY_FRAME_SAMPLES : (spoken[-1] + 1) * ACTIVITY_FRAME_SAMPLES]


def conversations(clips: list[Clip], folder: Path) -> Iterator[tuple[Path, Turns]]:
    by_speaker, chance, detector = defaultdict(list), random.Random(4), SpeechDetector()
    for clip in clips:
        if clip.set in ("librispeech", "speechocean"):
            by_speaker[clip.speaker].append(clip)
    for number in range(CONVERSATIONS):
        voices = chance.sample(list(by_speaker.values()), 2 + number % 4)
        said = [clip for own in voices for clip in chance.sample(own, min(CLIPS_EACH, len(own)))]
        chance.shuffle(said)
        parts = [p for c in said for p in (trimmed(c, detector), silence(chance.uniform(0.1, 0.7)))]
        starts = write(file := folder / f"{number}.wav", parts)
        spans = zip(starts[::2], parts[::2], said, strict=True)
        yield file, [(at, at + len(sound) / RATE, str(clip.speaker)) for at, sound, clip in spans]


def meetings(clips: list[Clip], folder: Path) -> Iterator[tuple[Path, Turns]]:
    for clip in clips:
        if clip.rttm and clip.set == "ami":
            yield clip.file, read_rttm(folder / clip.rttm, clip.file.stem)


def main(corpus: Path) -> None:
    clips, targets, sound_s, stage_s = all_clips(corpus), {}, 0.0, 0.0
    print(describe_cpu())
    with temporary_server() as server:
        server.finished(server.upload(clips[0].file, language="en"))
        sets = conversations(clips, server.folder), meetings(clips, corpus / "speech")
        for name, recordings in zip(TARGETS, sets, strict=True):
            by_turns = by_segments = TurnErrors()
            for file, truth in recordings:
                item = server.finished(item_id := server.upload(file, language="en"))
                speakers = server.get(f"/items/{item_id}/speakers")["results"]
                turns = [(a, b, each["label"]) for each in speakers for a, b in each["turns"]]
                segments = [(s["start"], s["end"], s["speaker"]) for s in server.segments(item_id)]
                by_turns += turn_errors(truth, turns)
                by_segments += turn_errors(truth, segments)
                sound_s += item["duration"]
                stage_s += server.stage(item_id, "speakers")["seconds"]
            print(
                f"{name:9} {by_turns.percent:.1f}% by turns, {by_segments.percent:.1f}% by segments"
            )
            targets[name] = by_turns.percent <= TARGETS[name]
    print(f"{sound_s:.0f} s at {sound_s / stage_s:.0f}x real time")
    conclude(targets | {"speed": sound_s / stage_s >= TARGET_SPEED})


if __name__ == "__main__":
    typer.run(main)
