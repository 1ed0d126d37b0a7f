"""The transcribe stage beside faster-whisper at its fastest, on the same weights and files."""

from collections import defaultdict
from pathlib import Path

import typer

from app.evaluation.trial import process
from app.evaluation.words import word_errors
from benchmarks.machine import describe_cpu
from benchmarks.peer import ALLOWED_POINTS, SMALL, Peer
from benchmarks.recordings import SETS, clips_in, join
from benchmarks.server import SERVE, temporary_server
from benchmarks.targets import conclude

TARGET_WITH_BF16, TARGET_WITHOUT = 3, 2
MOST_WITH_ENGLISH = 1.6


def main(corpus: Path, full_stack: bool = False, engine: str = "") -> None:
    """`--engine onnxruntime` uses no bf16."""
    total, targets = defaultdict[str, float](float), {}
    with temporary_server(SERVE["full" if full_stack else "embedded"], speech_engine=engine) as own:
        peer, server = Peer(own.folder / "peer"), own.connection()
        peer.transcribe(warm_up := clips_in(corpus, "en")[0].file, "en")
        process(server, warm_up, language="en")
        print(describe_cpu())
        print(
            "     audio   peer   ours  ratio | peer err  our err | detecting    err | with English"
        )
        for language in SETS:
            clips, file = clips_in(corpus, language), own.folder / f"{language}.wav"
            join(file, clips)
            peer_s, peer_text = peer.transcribe(file, language)
            told, untold = process(server, file, language=language), process(server, file)
            if told.item["status"] != "ready" or told.stages["transcribe"]["model"] != SMALL:
                raise SystemExit(f"Not a fair run: {told.item}")
            our_s, detecting_s = (run.stages["transcribe"]["seconds"] for run in (told, untold))
            with_english = 1 + told.stages["translate"]["seconds"] / our_s
            theirs, ours, detected = (
                word_errors(" ".join(clip.text for clip in clips), text, language).percent
                for text in (peer_text, told.text, untold.text)
            )
            print(
                f"{language} {told.item['duration']:6.0f}s {peer_s:5.1f}s {our_s:5.1f}s "
                f"{peer_s / our_s:5.2f}x | {theirs:7.2f}% {ours:7.2f}% | "
                f"{detecting_s:8.1f}s {detected:5.2f}% | {with_english:5.2f}x",
                flush=True,
            )
            for name, seconds in (("peer", peer_s), ("ours", our_s), ("detecting", detecting_s)):
                total[name] += seconds
            targets[f"errors in {language}"] = ours <= theirs + ALLOWED_POINTS[language]
            targets[f"cost of English for {language}"] = with_english <= MOST_WITH_ENGLISH
    ratio = total["peer"] / total["ours"]
    print(f"Together: {ratio:.2f}x. Detecting adds {total['detecting'] / total['ours'] - 1:.0%}.")
    has_bf16 = "bf16 yes" in describe_cpu() and engine != "onnxruntime"
    conclude(targets | {"speed": ratio >= (TARGET_WITH_BF16 if has_bf16 else TARGET_WITHOUT)})


if __name__ == "__main__":
    typer.run(main)
