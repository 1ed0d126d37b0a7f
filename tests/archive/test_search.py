import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import delete, update

from archive.access import personal_key
from archive.items import delete_item
from archive.outbox import mark_changed
from archive.search import analysis
from archive.search.index import AllOf, AnyOf, Lookup, Not, Phrase
from archive.search.indexer import queue_differences
from archive.search.results import Search, search
from archive.tables import Item, OutboxEntry, Reader
from tests.builders import add_item, add_sentences, add_user, index_all


@pytest.fixture
def ana(archive):
    return add_user(archive)


@pytest.fixture
def find(archive, ana):
    def find(text, viewer=ana, limit=20, offset=0, **filters):
        with archive.database.read() as db:
            return search(archive, db, viewer, Search(text, filters, limit, offset, 20))

    return find


def titles(results):
    return sorted(hit.item.title for hit in results.hits)


def marked(results):
    return [
        (moment.field, moment.start_ms, [moment.text[a:b] for a, b in moment.highlights])
        for moment in results.hits[0].moments
    ]


def test_each_field_alone_and_all_together(archive, ana, find):
    spoken = add_item(archive, ana, title="alpha", source="beta", keywords=("gamma",))
    add_sentences(archive, spoken, ("el delta", "the epsilon"), language="es")
    add_item(archive, ana, title="other")
    index_all(archive)
    words = {
        "title": "alpha",
        "source": "beta",
        "keywords": "gamma",
        "language": "spanish",
        "transcript": "delta",
        "english": "epsilon",
    }
    assert titles(find(" ".join(words.values()))) == ["alpha"]
    for field in words:
        for home, word in words.items():
            assert titles(find(f"{field}:{word}")) == (["alpha"] if field == home else [])
    assert titles(find("language:es")) == ["alpha"]
    assert titles(find('"alpha beta"')) == []


def test_a_spoken_word_has_its_own_time_and_a_translated_one_its_sentences(archive, ana, find):
    sentences = ("buenos días", "good morning"), ("abre un hospital nuevo", "a new hospital opens")
    add_sentences(archive, add_item(archive, ana), *sentences, language="es")
    index_all(archive)
    assert marked(find("hospitals")) == [
        ("english", 10_000, ["hospital"]),
        ("transcript", 11_000, ["hospital"]),
    ]


def test_a_phrase_runs_from_one_segment_into_the_next(archive, ana, find):
    add_sentences(archive, add_item(archive, ana), "we crossed the red", "river at dawn")
    index_all(archive)
    assert marked(find('"the red river"')) == [("transcript", 1000, ["the red"])]
    assert find('"river red"').total == 0


def test_chinese_in_mid_sentence_in_either_script(archive, ana, find):
    add_sentences(archive, add_item(archive, ana), "𠀀 我今天去北京开会", language="zh")
    index_all(archive)
    assert marked(find("京")) == [("transcript", 3000, ["京"])]
    assert marked(find("transcript:開會")) == [("transcript", 3500, ["开会"])]
    assert find("京北").total == 0


def test_moments_with_more_of_the_query_come_first(archive, ana, find):
    add_sentences(archive, add_item(archive, ana), "water", "price", "the price of water")
    index_all(archive)
    assert [start for _, start, _ in marked(find("water price"))] == [20_500, 0, 10_000]


def test_facets_filters_and_paging(archive, ana, find):
    awkward = 'a "b" \\ {!x} OR *:*'
    for number in range(5):
        add_item(archive, ana, title=f"n{number}", source=awkward if number < 2 else "Radio")
    index_all(archive)
    assert find("").facets["source"] == [("Radio", 3), (awkward, 2)]
    assert titles(find("", source=awkward)) == ["n0", "n1"]
    assert titles(find("", limit=2, offset=2)) == ["n1", "n2"]
    assert (find("", limit=0).total, find("", offset=10**9).hits) == (5, [])


def test_what_a_viewer_may_not_open_is_in_no_hit_count_or_facet(archive, ana, find):
    ben = add_user(archive, "ben")
    item_id = add_item(archive, ana, title="secret", source="informer")
    index_all(archive)
    assert find("secret", ben).total == 1
    with archive.database.write() as db:
        db.execute(update(Reader).values(reader=personal_key(ana.id)))
        mark_changed(db, db.get(Item, item_id))
    assert find("secret", ben).hits == [], "before the index has caught up"
    index_all(archive)
    assert (find("", ben).total, find("", ben).facets["source"]) == (0, [])
    assert titles(find("secret", ana)) == ["secret"]


def test_differences_from_the_database_are_found_and_mended(archive, ana, find, monkeypatch):
    gone, stale = add_item(archive, ana, title="gone"), add_item(archive, ana, title="stale")
    add_item(archive, ana, title="fine")
    index_all(archive)
    assert queue_differences(archive) == 0
    delete_item(archive, ana, gone)
    add_sentences(archive, stale, "fresh words")
    add_item(archive, ana, title="missing")
    with archive.database.write() as db:
        db.execute(delete(OutboxEntry))
    assert queue_differences(archive) == 3
    index_all(archive)
    assert (titles(find("")), titles(find("fresh"))) == (["fine", "missing", "stale"], ["stale"])
    monkeypatch.setattr(analysis, "VERSION", analysis.VERSION + 1)
    assert queue_differences(archive) == 3


SAID = ["a b c", "c b a", "a a", "b d", "d c a b", "c"]
TREES = st.recursive(
    st.builds(
        Phrase,
        st.sampled_from(["text", "transcript"]),
        st.lists(st.sampled_from("abcde"), min_size=1, max_size=3).map(tuple),
    ),
    lambda trees: st.one_of(
        st.builds(Not, trees),
        *(st.builds(kind, st.tuples(trees, trees)) for kind in (AllOf, AnyOf)),
    ),
    max_leaves=6,
)


def naively_matches(tree, said):
    if isinstance(tree, Phrase):
        return " ".join(tree.terms) in said
    if isinstance(tree, Not):
        return not naively_matches(tree.part, said)
    return (all if isinstance(tree, AllOf) else any)(naively_matches(p, said) for p in tree.parts)


def test_the_index_agrees_with_a_naive_matcher(archive, ana):
    said = {add_item(archive, ana): text for text in SAID}
    for item_id, text in said.items():
        add_sentences(archive, item_id, text)
    index_all(archive)

    @given(TREES)
    def check(tree):
        found = archive.index.search(Lookup(tree, ana.reader_keys, {}, 10, 0)).ids
        assert set(found) == {i for i, text in said.items() if naively_matches(tree, text)}

    check()
