from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from archive.errors import BadInputError
from archive.search.index import AllOf, AnyOf, Label, Not
from archive.search.query import parse
from archive.search.ranges import LATEST, Range
from archive.search.tree import Misspelt, Near, Starting, Words
from tests.builders import add_item, add_sentences, find, index_all


def text(*words):
    return Words("text", words)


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
        ('Title: "red fox"', Words("title", ("red", "fox"))),
        ("title:(a b)", AllOf((Words("title", ("a",)), Words("title", ("b",))))),
        ("language:ES", Words("language", ("spanish",))),
        ("language:chinese", Words("language", ("mandarin",))),
        ("organization:UN", Words("organisation", ("un",))),
        ("kind:Video", Label("kind", "video")),
        ("12:30", text("12", "30")),
        ("-5", text("5")),
        ("A1.2 - report", AllOf((text("a1", "2"), text("report")))),
        ("{!lucene}", text("lucene")),
        ("[a TO b]", AllOf((text("a"), text("to"), text("b")))),
        ("北京*", text("北", "京")),
        ("Irrig*", Starting("text", "irrig")),
        ("fox~ Ahmadi~", AllOf((Misspelt("text", "fox", 1), Misspelt("text", "ahmadi", 2)))),
        ("~5", text("5")),
        ('"北京 talks"~5', Near("text", ("北", "京"), ("talks",), 5)),
        ("recorded: >= 2020-3", Range("recorded", 20200300000000, LATEST)),
        ("duration:[1h30m TO 2 hours]", Range("duration", 5_400_000, 7_200_000)),
        ("duration:<1:30", Range("duration", 0, 89_999)),
        ("added:1970-02", Range("added", 31 * 86_400_000, 59 * 86_400_000 - 1)),
        ("OR", text("or")),
        ("NOT", text("not")),
        (") a (", text("a")),
        ('"', None),
    ],
)
def test_parsing(typed, tree):
    assert parse(typed) == tree


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("a" * 2001, "2,000 characters"),
        ("a " * 301, "300 words"),
        ("(" * 12 + "a", "deep"),
        ('"a b"~51', "50 apart"),
        ("word~3", "2 letters"),
        ("recorded:01/02/2024", "can't read '01/02/2024'"),
        ("recorded:2021-02-30", "can't read"),
        ("recorded:2024..2020", "ends before it starts"),
        ("duration:long", "can't read 'long'"),
        ("kind:film", "video, audio or document"),
    ],
)
def test_a_refusal_names_its_cause(typed, cause):
    with pytest.raises(BadInputError, match=cause):
        parse(typed)


PIECES = [*'()"-: aé京\0*~\\{}[]_$#½<>', "OR", "NOT", "AND", "title:", "speaker:", "date:", "2020"]
PIECES += ["duration:", "..", "~2", " ", " ", "abcd", "${x}", "ſpeaker:", "9" * 30]


def test_whatever_is_typed_gives_results_or_a_message(archive, ana):
    add_sentences(archive, add_item(archive, ana), "a é 京 abcde 2020")
    index_all(archive)

    @given(
        st.lists(st.lists(st.sampled_from(PIECES), max_size=9).map("".join), min_size=4),
        st.booleans(),
    )
    def check(queries, sounds_like):
        for typed in queries:
            with suppress(BadInputError):
                assert find(archive, ana, typed, sounds_like=sounds_like).total in (0, 1)

    check()
