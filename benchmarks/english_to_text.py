"""Four English keywords, to find one foreign sentence among 200, each uploaded as a document."""

import random
import re
from collections import Counter
from pathlib import Path

import numpy as np
import typer

from archive.common_words import COMMON
from benchmarks.recordings import manifest
from benchmarks.server import SERVE, temporary_server
from benchmarks.targets import conclude

TARGETS = {"es": 0.85, "zh": 0.85, "ar": 0.85, "ur": 0.8, "fa": 0.8, "ps": 0}
UNRELATED = [
    "\nrecipe for chocolate cake",
    " how to repot an orchid",
    " quantum chromodynamics lattice calculation",
    "\nknitting a woollen scarf",
    " compiler register allocation",
    " dog grooming tips",
    " guitar chords for\nbeginners",
    " dental implants cost",
    " baby sleep routine",
    " steel bridge corrosion",
    " medieval castle\narchitecture",
    " solar panel inverter",
    " chess openings",
    " printer ink cartridge",
    " beekeeping hive honey",
    "\nbicycle tyre puncture",
    " aquarium filter cleaning",
    " prime number theorem",
    " pottery kiln glaze",
    " desert\ncamel caravan\n",
]


def keywords(sentences: list[str]) -> list[str]:
    """Four of each sentence's content words, drawn by lot, in their order."""
    chance, queries = random.Random(0), []
    for sentence in sentences:
        words = list(
            Counter(w for w in re.findall(r"[A-Za-z]{3,}", sentence) if w.lower() not in COMMON)
        )
        chosen = chance.sample(words, min(4, len(words)))
        queries.append(" ".join(word for word in words if word in chosen) or sentence)
    return queries


def main(corpus: Path, full_stack: bool = False) -> None:
    targets = {}
    with temporary_server(SERVE["full" if full_stack else "embedded"]) as server:
        for row in manifest(corpus / "parallel"):
            language, file = row["language"], server.folder / "a.txt"
            lines = (corpus / "parallel" / row["file"]).read_text().splitlines()
            foreign, english = zip(*(line.split("\t") for line in lines), strict=True)
            ids = []
            for sentence in foreign:
                file.write_text(sentence)
                ids.append(server.upload(file, source=language))
            for item_id in ids:
                server.finished(item_id)
            options, recalls = {"source": language, "limit": 5, "moments": 1}, {}
            for mode in ("meaning", "both"):
                found = [
                    server.get("/search", q=q, mode=mode, **options)
                    for q in keywords(list(english))
                ]
                tops = [[hit["item_id"] for hit in each["results"]] for each in found]
                recalls[mode] = np.mean([own in top for own, top in zip(ids, tops, strict=True)])
            unrelated = [
                server.get("/search", q=q, mode="meaning", **options)["results"] for q in UNRELATED
            ]
            weak = [hits[0]["moments"][0]["weak"] for hits in unrelated if hits]
            shown = " ".join(f"{mode} {recall:.3f}" for mode, recall in recalls.items())
            print(f"{language}: recall@5 {shown}", end="; ")
            print(f"of {len(UNRELATED)} unrelated, {len(weak)} get hits, {sum(weak)} only weak")
            targets[language] = bool(recalls["both"] >= TARGETS[language])
    conclude(targets)


if __name__ == "__main__":
    typer.run(main)
