import pytest
from hypothesis import given
from hypothesis import strategies as st

from archive.errors import BadInputError
from archive.search.index import AllOf, AnyOf, Not, Phrase
from archive.search.query import parse, phrases


def text(*terms):
    return Phrase("text", terms)


@pytest.mark.parametrize(
    ("typed", "tree"),
    [
        ("red fox", AllOf((text("red"), text("fox")))),
        ("red AND fox", AllOf((text("red"), text("fox")))),
        ("“red fox”", text("red", "fox")),
        ('"red fox', text("red", "fox")),
        ("a b OR c", AllOf((text("a"), AnyOf((text("b"), text("c")))))),
        ("a -b NOT c", AllOf((text("a"), Not(text("b")), Not(text("c"))))),
        ("-(a OR b)", Not(AnyOf((text("a"), text("b"))))),
        ('Title: "red fox"', Phrase("title", ("red", "fox"))),
        ("title:(a b)", AllOf((Phrase("title", ("a",)), Phrase("title", ("b",))))),
        ("language:ES", Phrase("language", ("spanish",))),
        ("language:chinese", Phrase("language", ("mandarin",))),
        ("12:30", text("12", "30")),
        ("-5", text("5")),
        ("A1.2 - report", AllOf((text("a1", "2"), text("report")))),
        ("{!lucene}", text("lucen")),
        ("北京", text("北", "京")),
        ("OR", text("or")),
        ("NOT", text("not")),
        (") a (", text("a")),
        ('"', None),
    ],
)
def test_parsing(typed, tree):
    assert parse(typed) == tree


@pytest.mark.parametrize("typed", ["a" * 2001, "a " * 301, "(" * 12 + "a"])
def test_a_query_past_a_limit_is_refused(typed):
    with pytest.raises(BadInputError, match=r"limit|deep"):
        parse(typed)


@given(st.lists(st.sampled_from([*'()"-: aé京\0', "OR", "NOT", "AND", "title:"]), max_size=10))
def test_whatever_is_typed_gives_phrases_with_terms(pieces):
    tree = parse("".join(pieces))
    assert tree is None or all(phrase.terms for phrase, _ in phrases(tree))
