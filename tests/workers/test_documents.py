import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from archive.errors import BadInputError
from benchmarks.chromium import chromium
from tests import papers
from workers.documents.formats import document_format
from workers.documents.pdf import is_garbled
from workers.documents.readers import read_pages
from workers.text.language import LanguageGuesser
from workers.text.sentences import sentences, tidy

FIRST, SECOND = "La reunión será mañana en Bogotá.", "El niño trae café y azúcar."
RTF = "".join(c if c.isascii() else f"\\'{ord(c):x}" for c in f"{FIRST}\\par {SECOND}")
SPAN = "00:00:01.000 --> 00:00:02.000"
FILES = {
    "docx": papers.word_file,
    "pptx": papers.slides,
    "odt": papers.open_text,
    "xlsx": papers.workbook,
    "eml": papers.mail,
    "rtf": lambda *_: f"{{\\rtf1\\ansi\\ansicpg1252 {RTF}}}".encode(),
    "html": lambda a, b: f"<html><script>unseen()</script><h1>{a}</h1><p>{b}".encode("cp1252"),
    "txt": lambda a, b: f"{a}\r\n\r\n{b}".encode("utf-16"),
    "srt": lambda a, b: f"1\n{SPAN}\n<i>{a}</i>\n\n2\n{SPAN}\n{b}".encode("utf-8-sig"),
    "vtt": lambda a, b: f"WEBVTT\n\n{SPAN}\n{a}\n\nNOTE unseen\n\n{SPAN}\n{b}".encode(),
}


def read(content):
    """The name tells nothing: the content has to."""
    name = document_format(file := io.BytesIO(content), "upload")
    return name, [tidy(" ".join(page.paragraphs)) for page in read_pages(name, file)]


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_all_of_its_text_in_order(name):
    found, pages = read(FILES[name](FIRST, SECOND))
    text = " ".join(pages)
    assert (found, "unseen" in text) == (name, False)
    assert text.index(FIRST) < text.index(SECOND)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1256", "أعلنت الحكومة اليوم عن بناء مستشفى جديد في وسط المدينة خلال العام المقبل."),
        ("gb18030", "政府今天宣布，明年将在市中心建设一所新的医院，以满足居民的需要。"),
        ("big5", "政府今天宣布，明年將在市中心建設一所新的醫院，以滿足居民的需要。"),
        (
            "cp1251",
            "Правительство сегодня объявило о строительстве новой больницы в центре города.",
        ),
    ],
)
def test_older_encodings(encoding, text):
    assert read(text.encode(encoding)) == ("txt", [text])


def test_a_pdf_keeps_its_pages_and_arabic_its_reading_order():
    arabic = "وصل الوفد إلى القاهرة عام 2016 مع شركة Nile Tours للسياحة"
    with chromium() as browser:
        pdf = papers.printed(browser, f'<p>{FIRST}<p dir=rtl style="break-before: page">{arabic}')
    assert read(pdf) == ("pdf", [FIRST, arabic])


def test_a_garbled_text_layer_is_told_from_a_sound_one():
    assert is_garbled("Wkh txlfn eurzq \ue001\ue002\ue003 \x03\x04\x05\x06 ira")
    assert not is_garbled(f"{FIRST} {SECOND} NATO HTML" * 5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (papers.locked_pdf(), "PDF is encrypted"),
        (b"%PDF-1.7\n" + bytes(500), "PDF file is damaged"),
        (papers.word_file("a", "b")[:3000], "damaged or cut off"),
        (b"\x89PNG\r\n\x1a\n" + bytes(500), "picture is damaged"),
    ],
    ids=["locked", "pdf", "docx", "png"],
)
def test_a_document_that_cannot_be_read_says_why(content, cause):
    with pytest.raises(BadInputError, match=cause):
        read(content)


@given(st.lists(st.sampled_from(["Dr. Li", "word " * 50, ". ", "。", "北京" * 40, "؟ ", ", "])))
def test_no_text_is_lost_between_sentences_and_none_is_too_long(parts):
    found = list(sentences(paragraph := tidy("".join(parts)), "en"))
    assert "".join(found).replace(" ", "") == paragraph.replace(" ", "")
    assert all(len(sentence) <= 400 for sentence in found)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (FIRST, "es"),
        ("450Kbps", "en"),
        ("BREAKING NEWS", "en"),
        ("Nous avons rendez-vous demain matin à la gare.", "fr"),
        ("یہ کتاب بہت اچھی ہے اور میں اسے پڑھ رہا ہوں", "ur"),
        ("این کتاب خیلی خوب است و من آن را می‌خوانم", "fa"),
        ("北京", "zh"),
    ],
)
def test_the_language_of_a_short_text(text, language):
    assert LanguageGuesser([]).guess(text) == language
