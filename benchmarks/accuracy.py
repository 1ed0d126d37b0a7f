"""The accurate profile, beside faster-whisper with a beam of 5 on the largest of its models."""

import tempfile
from pathlib import Path

import typer

from app.evaluation.trial import process, scratch_server
from app.evaluation.words import WordErrors, word_errors
from benchmarks.peer import Peer
from benchmarks.recordings import clips_in, join
from benchmarks.targets import conclude
from decoder.catalog import ACCURATE_SPEECH

LANGUAGES, PEER_BEAM, LEAST_GAIN = ("en", "zh", "ar"), 5, 0.1


def main(corpus: Path) -> None:
    theirs = ours = WordErrors()
    with tempfile.TemporaryDirectory() as folder, scratch_server({}) as server:
        peer = Peer(Path(folder, "peer"), ACCURATE_SPEECH[0], PEER_BEAM)
        for language in LANGUAGES:
            join(file := Path(folder, f"{language}.wav"), clips := clips_in(corpus, language))
            found = process(server, file, language=language, profile="accurate")
            stage, (peer_s, peer_text) = found.stages["transcribe"], peer.transcribe(file, language)
            reference = " ".join(clip.text for clip in clips)
            peers, own = (word_errors(reference, t, language) for t in (peer_text, found.text))
            print(
                f"{language}: peer {peers.percent:.2f}% in {peer_s:.0f} s, "
                f"ours {own.percent:.2f}% in {stage['seconds']:.0f} s by {stage['model']}",
                flush=True,
            )
            theirs, ours = theirs + peers, ours + own
    gain = 1 - ours.count / theirs.count
    print(
        f"Together: {ours.count} errors against {theirs.count} in {ours.length}: {gain:.0%} fewer"
    )
    conclude({"errors": gain >= LEAST_GAIN})


if __name__ == "__main__":
    typer.run(main)
