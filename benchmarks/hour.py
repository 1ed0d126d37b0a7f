"""An hour of English from upload to ready, beside faster-whisper making only the transcript."""

import time
from itertools import cycle
from pathlib import Path

import typer

from benchmarks.machine import describe_cpu
from benchmarks.peer import Peer
from benchmarks.recordings import RATE, all_clips, read, silence, write
from benchmarks.server import temporary_server
from benchmarks.targets import conclude

SETS = ("librispeech", "librispeech-voices", "earnings22", "ami")


def main(corpus: Path, minutes: int = 60) -> None:
    clips = [clip for clip in all_clips(corpus) if clip.set in SETS]
    parts, length = [], 0
    for sound in cycle(read(clip.file) for clip in clips):
        parts += [sound[: minutes * 60 * RATE - length], silence(0.3)]
        length += len(parts[-2]) + len(parts[-1])
        if length >= minutes * 60 * RATE:
            break
    print(describe_cpu())
    with temporary_server() as server:
        write(file := server.folder / "hour.wav", parts)
        peer = Peer(server.folder / "peer")
        peer.transcribe(clips[0].file, "en")
        server.finished(server.upload(clips[0].file, language="en"))
        peer_s, _ = peer.transcribe(file, "en")
        began = time.perf_counter()
        item = server.finished(server.upload(file, language="en"), 7200)
        our_s = time.perf_counter() - began
    print(", ".join(f"{stage['name']} {stage['seconds']:.1f} s" for stage in item["stages"]))
    print(f"Peer {peer_s:.0f} s, ours {our_s:.0f} s: {our_s / peer_s:.2f} of its time")
    conclude({"ready": item["status"] == "ready", "speed": our_s < peer_s})


if __name__ == "__main__":
    typer.run(main)
