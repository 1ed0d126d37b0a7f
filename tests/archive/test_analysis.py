import pytest
from hypothesis import given
from hypothesis import strategies as st

from archive.search.analysis import stem, terms, tokens, words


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
        ("الألمانية", "ألمانية"),
        ("نۓ", "نئے"),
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


@pytest.mark.parametrize(
    "forms",
    [
        "ciudad ciudades",
        "voz voces",
        "anunció anunciar anunciaron",
        "comía comer",
        "nación naciones",
    ],
)
def test_spanish_forms_share_a_stem(forms):
    assert len({stem(word, True) for word in words(forms)}) == 1


@given(st.text())
def test_any_text_gives_placed_words_that_an_engine_can_split_on_spaces(text):
    written, spans = tokens(text)
    assert [text[start:end] for start, end in spans] == written
    assert " ".join(words(text)).split() == list(words(text))


def test_no_letter_folds_to_a_sign_that_means_something_to_the_index():
    folded = "".join(words(" ".join(map(chr, range(0x20000)))))
    assert set(folded).isdisjoint('"\\_$#:')
