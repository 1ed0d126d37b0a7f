from itertools import pairwise

import pysubs2
import pytest

from app.exports.cues import as_srt, as_vtt, cues_of
from archive.tables import Segment

MANDARIN = "政府今天宣布明年将在市中心建设一所新的医院以满足居民的需要" * 4


def spoken(text, english=None, seconds=30):
    step = seconds * 1000 // len(text)
    words = [[n, n + 1, n * step, (n + 1) * step, 1] for n in range(len(text))]
    kind = english and "gist"
    return Segment(
        text=text,
        words=words,
        start_ms=0,
        end_ms=seconds * 1000,
        english=english,
        english_kind=kind,
    )


@pytest.mark.parametrize("write", [as_srt, as_vtt])
@pytest.mark.parametrize(
    ("text", "width", "joint"), [(MANDARIN, 18, ""), ("Seven ships came, " * 20, 42, " ")]
)
def test_long_speech_becomes_short_cues_with_nothing_lost_or_added(write, text, width, joint):
    cues = pysubs2.SSAFile.from_string(write(cues_of([spoken(text)], "original")))
    lines = [cue.plaintext.split("\n") for cue in cues]
    assert joint.join(line for own in lines for line in own) == text.strip()
    assert all(len(own) <= 2 and max(map(len, own)) <= width for own in lines)
    assert all(a.start < a.end <= b.start for a, b in pairwise(cues))
    assert max(cue.duration for cue in cues) <= 8000


def test_both_sides_are_whole_and_the_english_is_labelled():
    english = "The government said today that a hospital will be built next year. " * 4
    lines = [line for cue in cues_of([spoken(MANDARIN, english)], "both") for line in cue.lines]
    assert " ".join(line for line in lines if line.isascii()) == f"[rough gist] {english.strip()}"
    assert "".join(line for line in lines if not line.isascii()) == MANDARIN


def test_markup_stays_text():
    cues = cues_of([spoken("<b>a</b> --> {\\an8} & b", seconds=2)], "original")
    assert "&lt;b&gt;a&lt;/b&gt; --&gt; {\\an8} &amp; b" in as_vtt(cues)
    assert [cue.plaintext for cue in pysubs2.SSAFile.from_string(as_srt(cues))] == [
        "＜b>a＜/b> --＞ ｛\\an8} & b"
    ]
