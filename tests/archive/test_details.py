import pytest

from archive.dates import iso_date
from archive.details import Details
from archive.errors import BadInputError
from archive.typed_text import clean_filename


def details(title="", source="", language="", keywords=(), recorded=""):
    return Details.from_text(title, source, language, list(keywords), recorded)


@pytest.mark.parametrize("typed", ["es", "ES", " es-MX", "es_419", "Spanish", "spa"])
def test_a_language_as_people_type_it(typed):
    assert details(language=typed).language == "es"


def test_an_unknown_language_is_named():
    with pytest.raises(BadInputError, match="'Klingon' is not a language"):
        details(language="Klingon")


def test_keywords_split_on_any_scripts_separators():
    given = ["a, b;c", "水，河", "ماء، نهر", " ,a"]
    assert details(keywords=given).keywords == ("a", "b", "c", "水", "河", "ماء", "نهر")


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("2026", "2026"),
        ("2026/3/1", "2026-03-01"),
        ("20260301", "2026-03-01"),
        ("2026:03:01 10:20:30", "2026-03-01T10:20:30"),
        ("2026-03-01T10:20:30.000Z", "2026-03-01T10:20:30+00:00"),
        ("2026-13-01", None),
    ],
)
def test_dates(typed, stored):
    assert iso_date(typed) == stored


def test_an_ambiguous_date_is_refused_rather_than_guessed():
    with pytest.raises(BadInputError, match=r"01/02/2026.*year first"):
        details(recorded="01/02/2026")


def test_control_characters_and_paths_are_dropped():
    assert details(title=" a\0b\n c ").title == "a b c"
    assert clean_filename("C:\\Users\\x\\采访 ١.mp3") == "采访 ١.mp3"
    assert clean_filename("the %22plan%22.mp3") == 'the "plan".mp3'
