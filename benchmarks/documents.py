"""Whether a search finds the phrases that documents, and videos' screens, are known to have."""

from collections import defaultdict
from pathlib import Path

import typer

from benchmarks.recordings import manifest
from benchmarks.server import SERVE, temporary_server
from benchmarks.targets import conclude

TARGETS = {"text layer": 1, "OCR": 0.8, "on screen": 0}


def main(corpus: Path, full_stack: bool = False) -> None:
    cases = [
        ("OCR" if row["needs_ocr"] else "text layer", "documents", row["file"], row["must_find"])
        for row in manifest(corpus / "documents")
    ]
    shown = (row for row in manifest(corpus / "video") if row["on_screen_text"])
    cases += [("on screen", "video", row["file"], row["on_screen_text"]) for row in shown]
    found = defaultdict(list)
    with temporary_server(SERVE["full" if full_stack else "embedded"]) as server:
        ids = [server.upload(corpus / folder / name) for _, folder, name, _ in cases]
        for item_id, (kind, folder, name, phrases) in zip(ids, cases, strict=True):
            server.finished(item_id)
            for phrase in phrases:
                field = "screen" if folder == "video" else "document"
                found[kind].append(bool(server.moments(item_id, f'{field}:"{phrase}"')))
                if not found[kind][-1]:
                    print(f"Not found in {name}: {phrase}")
    for kind, each in found.items():
        print(f"{kind:11} {sum(each)} of {len(each)}")
    conclude({kind: sum(each) >= TARGETS[kind] * len(each) for kind, each in found.items()})


if __name__ == "__main__":
    typer.run(main)
