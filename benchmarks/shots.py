"""The shots stage beside PySceneDetect's adaptive detector: boundaries found, and time on 720p."""

import time
from collections import Counter
from pathlib import Path
from typing import Any

import typer
from scenedetect import AdaptiveDetector, detect

from benchmarks.machine import describe_cpu
from benchmarks.recordings import ffmpeg, manifest
from benchmarks.server import Server, temporary_server
from benchmarks.targets import conclude

TOLERANCE_S = 0.1
TARGET_F1 = 0.95
TIMED_CLIP, TIMED_S, ROUNDS = "tears_of_steel_battle.webm", 280, 3


def tally(found: list[float], labels: dict[str, Any]) -> Counter[str]:
    def is_in(time_s: float, span: list[float]) -> bool:
        return span[0] - TOLERANCE_S <= time_s <= span[1] + TOLERANCE_S

    unmet, counts = [[cut, cut] for cut in labels["cuts"]] + labels["gradual"], Counter[str]()
    for time_s in found:
        if met := next((span for span in unmet if is_in(time_s, span)), None):
            unmet.remove(met)
            counts["right"] += 1
        elif not any(is_in(time_s, span) for span in labels["ignore"]):
            counts["false"] += 1
    return counts + Counter(missed=len(unmet))


def ours(server: Server, file: Path) -> tuple[list[float], float]:
    stage = server.through(item_id := server.upload(file), "shots")
    shots = server.get(f"/items/{item_id}/shots")["results"]
    server.api.delete(f"/items/{item_id}")
    return [shot["start"] for shot in shots[1:]], stage["seconds"]


def theirs(file: Path) -> tuple[list[float], float]:
    began = time.perf_counter()
    scenes = detect(str(file), AdaptiveDetector())
    return [start.seconds for start, _ in scenes[1:]], time.perf_counter() - began


def main(corpus: Path) -> None:
    folder, totals = corpus / "video", {"Haystack": Counter[str](), "peer": Counter[str]()}
    print(describe_cpu())
    with temporary_server() as server:
        for labels in manifest(folder):
            totals["Haystack"] += tally(ours(server, folder / labels["file"])[0], labels)
            totals["peer"] += tally(theirs(folder / labels["file"])[0], labels)
        looped = ("-stream_loop", "-1", "-i", folder / TIMED_CLIP, "-t", str(TIMED_S), "-an")
        coding = ("-s", "1280x720", "-preset", "veryfast", "-movflags", "faststart")
        ffmpeg(*looped, *coding, file := server.folder / "720p.mp4")
        rounds = [(theirs(file)[1], ours(server, file)[1]) for _ in range(ROUNDS)]
    scores = {}
    for name, n in totals.items():
        scores[name] = 2 * n["right"] / (2 * n["right"] + n["false"] + n["missed"])
        print(f"{name:9} F1 {scores[name]:.3f} {dict(n)}")
    peer_s, our_s = map(min, zip(*rounds, strict=True))
    print(f"{TIMED_S} s of 720p: peer {peer_s:.1f} s, ours {our_s:.1f} s, {peer_s / our_s:.2f}x")
    conclude({"F1": scores["Haystack"] >= TARGET_F1, "speed": our_s < peer_s})


if __name__ == "__main__":
    typer.run(main)
