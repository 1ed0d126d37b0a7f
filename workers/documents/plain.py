"""Plain text, RTF, HTML and subtitles."""

import html
import re
from collections.abc import Iterator
from typing import BinaryIO

from workers.documents.page import Page, flowed
from workers.text.decoding import decode_text
from workers.text.scripts import UNSPACED
from workers.text.sentences import join_lines

UNSEEN = ["script", "style", "template", "noscript", "svg"]
BLOCKS = (
    "address,article,aside,blockquote,br,caption,dd,div,dt,figcaption,footer,h1,h2,h3,h4,h5,h6,"
    "header,hr,li,nav,option,p,pre,section,td,th,title,tr"
)
PARAGRAPH_MARK = "\u2029"
WRAPPED_WIDTH = range(50, 101)
CUES_PER_PAGE = 100


def read_txt(file: BinaryIO) -> Iterator[Page]:
    for page in decode_text(file.read()).split("\f"):
        yield from flowed(unwrapped(page))


def unwrapped(text: str) -> Iterator[str]:
    """Lines that were broken to fit a width are joined again; any others stand alone."""
    paragraph: list[str] = []
    for line in text.splitlines():
        paragraph.append(line)
        if len(line.rstrip()) + len(UNSPACED.findall(line)) not in WRAPPED_WIDTH:
            yield join_lines(paragraph)
            paragraph = []
    yield join_lines(paragraph)


def read_rtf(file: BinaryIO) -> Iterator[Page]:
    from striprtf.striprtf import rtf_to_text

    text = rtf_to_text(decode_text(file.read()), errors="replace")
    return flowed(text.replace("|", " · ").splitlines())


def read_html(file: BinaryIO) -> Iterator[Page]:
    return flowed(html_paragraphs(decode_text(file.read())))


def html_paragraphs(markup: str) -> list[str]:
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(markup)
    tree.strip_tags(UNSEEN)
    for block in tree.css(BLOCKS):
        block.insert_before(PARAGRAPH_MARK)
        block.insert_after(PARAGRAPH_MARK)
    text = tree.root.text() if tree.root else ""
    return [join_lines(paragraph.splitlines()) for paragraph in text.split(PARAGRAPH_MARK)]


def read_subtitles(file: BinaryIO) -> Iterator[Page]:
    found = cues(decode_text(file.read()))
    for first in range(0, len(found), CUES_PER_PAGE):
        some = found[first : first + CUES_PER_PAGE]
        yield Page([text for text, _ in some], [span for _, span in some])


def cues(subtitles: str) -> list[tuple[str, tuple[int, int]]]:
    """SRT or WebVTT, as plain text with its start and end."""
    import pysubs2

    text = "\n".join(subtitles.splitlines())
    if is_vtt := text.startswith("WEBVTT"):
        # pysubs2 would add comments and cue names to the cue before them.
        blocks = (re.search(r"(?m)^.*-->(?s:.*)", block) for block in text.split("\n\n"))
        text = "\n\n".join(block[0] for block in blocks if block)
    events = pysubs2.SSAFile.from_string(text, "vtt" if is_vtt else "srt")
    lines = [(re.sub(r"<[\d:.]+>", "", e.plaintext).splitlines(), e) for e in events]
    return [(html.unescape(join_lines(rows)), (e.start, e.end)) for rows, e in lines if rows]
