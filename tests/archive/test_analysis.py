import pytest
from hypothesis import given
from hypothesis import strategies as st

from archive.search.analysis import terms, tokens


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("Hospitals", "hospital"),
        ("China's", "CHINA"),
        ("don’t", "don't"),
        ("anunció", "ANUNCIO"),
        ("anuncio\u0301", "anunció"),
        ("Straße", "strasse"),
        ("ＡＢＣ１２", "abc12"),
        ("٢٠١٦", "2016"),
        ("10,000", "10000"),
        ("歷史研究", "历史研究"),
        ("كتاب", "کتاب"),
        ("الكِتَــاب", "كتاب"),
        ("أحمد", "احمد"),
        ("علي", "علی"),
        ("کتاب\u200cها", "کتابها"),
    ],
)
def test_two_spellings_give_the_same_terms(written, typed):
    assert terms(written) == terms(typed) != []


def test_vowel_signs_that_spell_a_word_are_kept():
    assert terms("किताब") != terms("कतब")


def test_each_chinese_character_is_a_term_even_beside_latin():
    assert terms("去北京3天iPhone。") == ["去", "北", "京", "3", "天", "iphon"]


@given(st.text())
def test_any_text_gives_ordered_tokens_that_an_engine_can_split_on_spaces(text):
    found = list(tokens(text))
    edges = [edge for token in found for edge in (token.start, token.end)]
    assert edges == sorted(edges)
    assert " ".join(token.term for token in found).split() == [token.term for token in found]
