"""Files of any size, made by repeating the corpus."""

import html
import itertools
from pathlib import Path

from benchmarks.chromium import chromium
from benchmarks.recordings import clips_in, ffmpeg, join

SENTENCES_PER_PAGE = 20


def audio(corpus: Path, minutes: int, folder: Path) -> Path:
    join(once := folder / "once.wav", clips_in(corpus, "en"))
    file, length = folder / f"{minutes} minutes.flac", ("-t", str(minutes * 60))
    ffmpeg("-stream_loop", "-1", "-i", once, *length, "-compression_level", "0", file)
    return file


def video(corpus: Path, minutes: int, folder: Path) -> Path:
    """The first ten seconds of each of the corpus's videos at 1080p, under English speech."""
    parts = []
    for number, source in enumerate(sorted((corpus / "video").glob("*.mp4"))):
        parts.append(folder / f"{number}.mp4")
        picture = ("-vf", "scale=1920:1080,setsar=1,fps=25", "-pix_fmt", "yuv420p")
        ffmpeg("-i", source, "-t", "10", "-an", *picture, "-preset", "superfast", parts[-1])
    (listed := folder / "parts").write_text("".join(f"file {part.name}\n" for part in parts))
    ffmpeg("-f", "concat", "-i", listed, "-c", "copy", round_ := folder / "round.mp4")
    join(speech := folder / "once.wav", clips_in(corpus, "en"))
    ffmpeg("-i", speech, sound := folder / "once.m4a")
    looped = (part for each in (round_, sound) for part in ("-stream_loop", "-1", "-i", str(each)))
    ffmpeg(*looped, "-t", str(minutes * 60), "-c", "copy", file := folder / f"{minutes} min.mp4")
    return file


def pdf(corpus: Path, pages: int, folder: Path) -> Path:
    lines = (corpus / "parallel" / "es-en.tsv").read_text().splitlines()
    sentences = itertools.cycle(html.escape(line.partition("\t")[2]) for line in lines)
    texts = (" ".join(itertools.islice(sentences, SENTENCES_PER_PAGE)) for _ in range(pages))
    with chromium() as browser:
        page = browser.new_page()
        page.set_content("".join(f"<p style='break-before: page'>{text}</p>" for text in texts))
        page.pdf(path=(file := folder / f"{pages} pages.pdf"))
    return file
