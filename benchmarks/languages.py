"""What is not speech must give no text, and each clip or stretch must get its own language."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import typer

from benchmarks.recordings import RATE, SETS, Clip, all_clips, clips_in, read, write
from benchmarks.server import Server, temporary_server

SHORT_S, SENDERS = 30, 4


def invented_segments(server: Server, file: Path, language: str) -> int:
    item_id = server.finished(server.upload(file, language=language))["id"]
    count = len(server.segments(item_id))
    server.api.delete(f"/items/{item_id}")
    return count


def report_detection(server: Server, corpus: Path) -> None:
    def is_right(clip: Clip) -> bool:
        server.through(item_id := server.upload(clip.file), "transcribe")
        return bool(server.get(f"/items/{item_id}")["language"] == clip.language)

    clips = [clip for clip in all_clips(corpus) if clip.language and clip.seconds < SHORT_S]
    with ThreadPoolExecutor(SENDERS) as pool:
        verdicts = zip(clips, pool.map(is_right, clips), strict=True)
        right = Counter(clip.set for clip, verdict in verdicts if verdict)
    for name, total in Counter(clip.set for clip in clips).items():
        print(f"Detected in {right[name]} of {total} clips of {name}")


def main(corpus: Path) -> None:
    speech = corpus / "speech"
    sounds = [*speech.glob("music/*"), *speech.glob("noise/*")]
    with temporary_server() as server:
        runs = [invented_segments(server, f, language) for f in sounds for language in ("", *SETS)]
        print(f"Music and noise: {sum(runs)} segments in {len(runs)} runs")
        right = total = 0
        for file in speech.glob("mixed-joined/*.opus"):
            parts = json.loads(file.with_suffix(".segments.json").read_text())
            for segment in server.segments(server.finished(server.upload(file))["id"]):
                middle = (segment["start"] + segment["end"]) / 2
                spoken = [part for part in parts if part["start"] <= middle][-1]["language"]
                has_english = spoken == "en" or bool(segment["english"])
                right += segment["language"] == spoken and has_english
                total += 1
        print(f"Mixed languages: {right} of {total} segments in their own language, with English")
        tune, said = read(sounds[0]), [read(clip.file) for clip in clips_in(corpus, "zh")[:3]]
        write(file := server.folder / "opening.wav", [tune, *said])
        found = server.finished(server.upload(file))["languages"]
        print(f"Mandarin after {len(tune) / RATE:.0f} s of music is taken for {found}")
        report_detection(server, corpus)
    if sum(runs) or right < total or not total or found != ["zh"]:
        raise SystemExit("Target missed")


if __name__ == "__main__":
    typer.run(main)
