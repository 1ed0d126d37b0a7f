"""The errors behind those ratings in `archive.speech_quality` that no other benchmark gives."""

import tempfile
from pathlib import Path

import typer

from app.evaluation.trial import process, scratch_server
from app.evaluation.words import word_errors
from benchmarks.recordings import SETS, all_clips, clips_in, join

RUNS = (("en", "fast"), ("zh", "fast"), ("es", "fast"), ("fa", "balanced"))


def main(corpus: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, scratch_server({}) as server:
        for language, profile in RUNS:
            every = [clip for clip in all_clips(corpus) if clip.language == language]
            clips = clips_in(corpus, language) if language in SETS else every
            join(file := Path(folder, "joined.wav"), clips)
            found = process(server, file, language=language, profile=profile)
            errors = word_errors(" ".join(clip.text for clip in clips), found.text, language)
            model = found.stages["transcribe"]["model"]
            print(f"{language}: {errors.percent:.1f}% by {model}", flush=True)


if __name__ == "__main__":
    typer.run(main)
