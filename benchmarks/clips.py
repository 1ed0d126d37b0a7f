"""200 clips of about five seconds, from their upload as a batch to the last transcript."""

import time
from pathlib import Path

import numpy as np
import typer

from app.evaluation.words import word_errors
from benchmarks.machine import describe_cpu
from benchmarks.peer import ALLOWED_POINTS, Peer
from benchmarks.recordings import RATE, SETS, all_clips, read
from benchmarks.server import SERVE, eventually, temporary_server
from benchmarks.targets import conclude

CLIPS, CLIP_S, TARGET_RATIO = 200, 5, 3


def main(corpus: Path, full_stack: bool = False) -> None:
    spoken = [clip for clip in all_clips(corpus) if clip.text and clip.language in SETS]
    *clips, warm_up = sorted(spoken, key=lambda clip: abs(clip.seconds - CLIP_S))[: CLIPS + 1]
    files = [("file", (f"{n}.opus", clip.file.read_bytes())) for n, clip in enumerate(clips)]
    rows = ["file,language", *(f"{n}.opus,{clip.language}" for n, clip in enumerate(clips))]
    with temporary_server(SERVE["full" if full_stack else "embedded"]) as server:
        server.finished(server.upload(warm_up.file))
        began = time.perf_counter()
        manifest = ("manifest", ("m.csv", "\n".join(rows).encode()))
        batch = server.api.post("/batches", files=[*files, manifest]).json()
        path = f"/batches/{batch['id']}"
        ids = [entry["id"] for entry in server.get(path, limit=CLIPS)["items"]]
        for item_id in ids[::-1]:
            eventually(lambda i=item_id: server.stage(i, "transcribe")["status"] == "done", 900)  # type: ignore[misc]
        our_s = time.perf_counter() - began
        eventually(lambda: server.get(path, limit=0)["status"] == "ready", 900)
        ready_s = time.perf_counter() - began
        texts = [" ".join(each["text"] for each in server.segments(item_id)) for item_id in ids]
        peer, peer_s, targets = Peer(server.folder / "peer"), 0.0, {}
        peer.transcribe(warm_up.file, "en")
        print(describe_cpu())
        for language in SETS:
            own = [n for n, clip in enumerate(clips) if clip.language == language]
            sounds = [read(clips[n].file) for n in own]
            starts = (np.cumsum([0, *map(len, sounds[:-1])]) / RATE).tolist()
            seconds, peer_text = peer.transcribe_clips(np.concatenate(sounds), starts, language)
            theirs, ours = (
                word_errors(" ".join(clips[n].text for n in own), text, language).percent
                for text in (peer_text, " ".join(texts[n] for n in own))
            )
            print(f"{language}: {len(own)} clips, peer {theirs:.2f}%, ours {ours:.2f}%", flush=True)
            peer_s += seconds
            targets[f"errors in {language}"] = ours <= theirs + ALLOWED_POINTS[language]
    print(f"{sum(clip.seconds for clip in clips):.0f} s of sound. Peer {peer_s:.0f} s.")
    print(f"Transcribed in {our_s:.0f} s: {peer_s / our_s:.2f}x. All ready in {ready_s:.0f} s.")
    conclude(targets | {"speed": peer_s / our_s >= TARGET_RATIO})


if __name__ == "__main__":
    typer.run(main)
