"""From an English query to the right moment in foreign speech, clear and by telephone.

The queries are model-labelled: a model wrote one for each of 60 clips from its transcript.
"""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import typer

from benchmarks.recordings import clips_in, join, over_telephone
from benchmarks.server import temporary_server
from benchmarks.targets import conclude

QUERIES = json.loads(Path(__file__).with_name("audio_queries.json").read_text())
CLIPS_PER_RECORDING, PAUSE_S, TARGET = 5, 0.8, 0.8
MODES = ("words", "meaning", "both")


def main(corpus: Path) -> None:
    cases, targets = defaultdict(list), {}
    with temporary_server() as server:
        for language in ("es", "zh", "ar"):
            clips = clips_in(corpus, language)
            for first in range(0, len(clips), CLIPS_PER_RECORDING):
                own, file = clips[first : first + CLIPS_PER_RECORDING], server.folder / "a.wav"
                starts = join(file, own, PAUSE_S)
                narrow = over_telephone(file, server.folder / "b.wav")
                for quality, sound in (("clear", file), ("telephone", narrow)):
                    item_id = server.upload(sound, source=quality)
                    for clip, start in zip(own, starts, strict=True):
                        if query := QUERIES.get(clip.file.stem):
                            cases[language, quality].append((query, item_id, start, clip.seconds))
        for item in server.get("/items", limit=1000)["results"]:
            server.finished(item["id"])
        print("Recall@5: one of the first five hits opens in the right clip")
        for (language, quality), own_cases in cases.items():
            found = defaultdict(list)
            for query, item_id, start, seconds in own_cases:
                for mode in MODES:
                    hits = server.get("/search", q=query, mode=mode, source=quality, limit=5)
                    opens = [
                        h["moments"][0]["start"] for h in hits["results"] if h["item_id"] == item_id
                    ]
                    found[mode].append(any(-0.5 <= (at or 0) - start < seconds for at in opens))
                if not found["both"][-1]:
                    there = [s for s in server.segments(item_id) if s["end"] > start + 0.5]
                    heard = [(round(s["start"] - start, 1), s["text"], s["english"]) for s in there]
                    print(f"  Missed: {query}: {heard[:1]}")
            print(language, f"{quality:9}", *(f"{m} {np.mean(found[m]):.2f}" for m in MODES))
            targets[f"{language} {quality}"] = bool(np.mean(found["both"]) >= TARGET)
    conclude(targets)


if __name__ == "__main__":
    typer.run(main)
