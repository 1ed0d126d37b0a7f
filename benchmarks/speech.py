"""The transcribe stage beside faster-whisper at its fastest, on the same weights and files."""

import time
from collections import defaultdict
from pathlib import Path

import typer
from ctranslate2.converters import TransformersConverter
from faster_whisper import BatchedInferencePipeline, WhisperModel

from benchmarks.machine import describe_cpu
from benchmarks.recordings import SETS, clips_in, join
from benchmarks.scoring import error_rate
from benchmarks.server import SERVE, Server, temporary_server
from decoder.settings import usable_cores

MODEL = "openai/whisper-small"
TARGET_RATIO = 2
ALLOWED_POINTS = {"en": 0.5, "zh": 0.5, "ar": 2, "es": 2}


class Peer:
    def __init__(self, folder: Path) -> None:
        files = ["tokenizer.json", "preprocessor_config.json"]
        TransformersConverter(MODEL, copy_files=files).convert(str(folder), quantization="int8")
        model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=usable_cores())
        self._pipeline = BatchedInferencePipeline(model)

    def transcribe(self, file: Path, language: str) -> tuple[float, str]:
        began = time.perf_counter()
        segments, _ = self._pipeline.transcribe(
            str(file), language=language, batch_size=8, beam_size=1, word_timestamps=True
        )
        text = " ".join(segment.text for segment in segments)
        return time.perf_counter() - began, text


def transcribe(server: Server, file: Path, language: str) -> tuple[float, str, float]:
    """The stage's seconds, its text, and the translate stage's seconds."""
    item = server.finished(server.upload(file, language=language))
    stages = {stage["name"]: stage for stage in item["stages"]}
    if item["status"] != "ready" or stages["transcribe"]["model"] != MODEL:
        raise SystemExit(f"Not a fair run: {item}")
    text = " ".join(segment["text"] for segment in server.segments(item["id"]))
    server.api.delete(f"/items/{item['id']}")
    return stages["transcribe"]["seconds"], text, stages["translate"]["seconds"]


def main(corpus: Path, full_stack: bool = False) -> None:
    total, misses = defaultdict[str, float](float), []
    with temporary_server(SERVE["full" if full_stack else "embedded"]) as server:
        peer = Peer(server.folder / "peer")
        warm_up = clips_in(corpus, "en")[0].file
        peer.transcribe(warm_up, "en")
        transcribe(server, warm_up, "en")
        print(describe_cpu())
        print("     audio   peer   ours  ratio | peer err  our err | detecting    err | translate")
        for language in SETS:
            clips, file = clips_in(corpus, language), server.folder / f"{language}.wav"
            join(file, clips)
            peer_s, peer_text = peer.transcribe(file, language)
            our_s, our_text, translate_s = transcribe(server, file, language)
            detecting_s, detected_text, _ = transcribe(server, file, "")
            reference = " ".join(clip.text for clip in clips)
            theirs, ours, detected = (
                error_rate(reference, text, language)
                for text in (peer_text, our_text, detected_text)
            )
            print(
                f"{language} {file.stat().st_size / 32_000:6.0f}s {peer_s:5.1f}s {our_s:5.1f}s "
                f"{peer_s / our_s:5.2f}x | {theirs:7.2f}% {ours:7.2f}% | "
                f"{detecting_s:8.1f}s {detected:5.2f}% | {translate_s:8.1f}s",
                flush=True,
            )
            total["peer"] += peer_s
            total["ours"] += our_s
            total["detecting"] += detecting_s
            if ours > theirs + ALLOWED_POINTS[language]:
                misses.append(f"errors in {language}")
    ratio = total["peer"] / total["ours"]
    print(f"Together: {ratio:.2f}x. Detecting adds {total['detecting'] / total['ours'] - 1:.0%}.")
    if ratio < TARGET_RATIO:
        misses.append("speed")
    if misses:
        raise SystemExit(f"Target missed: {', '.join(misses)}")


if __name__ == "__main__":
    typer.run(main)
