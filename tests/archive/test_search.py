import pytest
from sqlalchemy import delete, update

from archive import jobs
from archive.access import personal_key
from archive.errors import BadInputError
from archive.outbox import mark_changed
from archive.search import analysis
from archive.search.indexer import queue_differences
from archive.search.suggestions import completions
from archive.tables import Item, OutboxEntry, Reader, Voice
from archive.trash import purge
from tests import builders
from tests.builders import add_item, add_sentences, add_speaker, add_user, index_all, plan


@pytest.fixture
def find(archive, ana):
    return lambda text, viewer=ana, **options: builders.find(archive, viewer, text, **options)


def titles(results):
    return sorted(hit.title for hit in results.hits)


def marked(results):
    return [
        (moment.field, moment.start_ms, [moment.text[a:b] for a, b in moment.highlights])
        for moment in results.hits[0].moments
    ]


def test_each_field_alone_and_all_together(archive, ana, find):
    spoken = add_item(archive, ana, title="alpha", source="beta", keywords=("gamma",))
    add_sentences(archive, spoken, ("el delta", "the epsilon"), language="es")
    for kind, text in (("document", "zeta"), ("screen", "eta"), ("subtitle", "theta")):
        add_sentences(archive, spoken, text, language="es", kind=kind)
    add_speaker(archive, ana, spoken, slice(1), name="Iota")
    add_item(archive, ana, title="other")
    index_all(archive)
    words = {
        "title": "alpha",
        "source": "beta",
        "keywords": "gamma",
        "language": "spanish",
        "transcript": "delta",
        "english": "epsilon",
        "document": "zeta",
        "screen": "eta",
        "subtitle": "theta",
        "speaker": "iota",
        "gender": "female",
    }
    assert titles(find(" ".join(words.values()))) == ["alpha"]
    for field in words:
        for home, word in words.items():
            assert titles(find(f"{field}:{word}")) == (["alpha"] if field == home else [])
    assert titles(find("language:es")) == ["alpha"]
    assert titles(find('"alpha beta" OR "alpha beta"~50 OR "delta epsilon"~50')) == []
    badges = [moment.badge for moment in find("delta epsilon zeta eta theta alpha").hits[0].moments]
    assert sorted(badges, key=str) == [
        None,
        "on screen",
        "spoken",
        "subtitle",
        "translated",
        "written",
    ]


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
    assert titles(find("", filters={"source": awkward})) == ["n0", "n1"]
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
    for viewer, offered in ((ana, "secret"), (ben, None)):
        assert find("secrit", viewer).suggestion == offered
        assert completions(archive.index, viewer, "sec") == [offered] * bool(offered)
        assert find("", viewer).coverage.searched == bool(offered)


def test_differences_from_the_database_are_found_and_mended(archive, ana, find, monkeypatch):
    gone, stale = add_item(archive, ana, title="gone"), add_item(archive, ana, title="stale")
    add_item(archive, ana, title="fine")
    index_all(archive)
    assert queue_differences(archive) == 0
    purge(archive, ana, gone)
    add_sentences(archive, stale, "fresh words")
    add_item(archive, ana, title="missing")
    with archive.database.write() as db:
        db.execute(delete(OutboxEntry))
    assert queue_differences(archive) == 3
    index_all(archive)
    assert (titles(find("")), titles(find("fresh"))) == (["fine", "missing", "stale"], ["stale"])
    monkeypatch.setattr(analysis, "VERSION", analysis.VERSION + 1)
    assert queue_differences(archive) == 3


def test_spanish_endings_match_in_spanish_alone(archive, ana, find):
    said = "Los gobiernos anunciaron nuevas leyes en China"
    add_sentences(archive, add_item(archive, ana, title="es"), said, language="es")
    add_sentences(archive, add_item(archive, ana, title="en"), "a chin and a case")
    index_all(archive)
    assert marked(find('"gobierno anunció nueva ley"'))[0][2] == [
        "gobiernos anunciaron nuevas leyes"
    ]
    assert [titles(find(word)) for word in ("china", "chin", "casa")] == [["es"], ["en", "es"], []]


def test_highlights_land_on_the_letters_as_they_were_written(archive, ana, find):
    add_sentences(
        archive, add_item(archive, ana), "قرأ وَالكِتَــاب ﷲ ٢٠١٦ کتاب\u200cها", language="ar"
    )
    index_all(archive)
    assert marked(find("کتاب 2016 كتابها"))[0][2] == ["وَالكِتَــاب", "٢٠١٦", "کتاب\u200cها"]


def test_names_are_found_however_they_are_spelt(archive, ana, find):
    for name in ("Gaddafi", "Qadhafi", "Kadafi", "القذافي", "Каддафи", "cutoff", "giraffe"):
        add_sentences(
            archive, add_item(archive, ana, title=f"about {len(name)}"), f"Then {name} spoke"
        )
    index_all(archive)

    def found(text, **options):
        hits = find(text, **options).hits
        return [m.text[slice(*m.highlights[0])] for hit in hits for m in hit.moments]

    assert found("Qadhafi") == ["Qadhafi"]
    first, *others = found("Qadhafi", sounds_like=True)
    assert (first, set(others)) == ("Qadhafi", {"Gaddafi", "Kadafi", "القذافي", "Каддафи"})
    assert (found("Gadafy~"), found("Gadafy~1"), found("gad*")) == (["Gaddafi"], [], ["Gaddafi"])
    assert find("then Gadaffi").suggestion == "then gaddafi"
    assert completions(archive.index, ana, "then Gad") == ["then Gaddafi"]


def test_a_speaker_with_a_word_means_that_they_said_it(archive, ana, find):
    for title, own in (("hers", slice(0, 1)), ("his", slice(1, 2))):
        item_id = add_item(archive, ana, title=title)
        add_sentences(archive, item_id, ("el presupuesto", "the budget"), "gracias", language="es")
        add_speaker(archive, ana, item_id, name="Omar", gender="male")
        add_speaker(archive, ana, item_id, own, name="Ana María" * (title == "hers"), sound="ana")
    index_all(archive)
    for query in ("speaker:Ana budget", "speaker:maria presup*", "gender:f english:budget"):
        assert titles(find(query)) == ["hers"]
    assert marked(find("speaker:Ana budget")) == [("english", 0, ["budget"])]
    assert titles(find("speaker:Ana -budget")) == ["his"]
    assert titles(find('speaker:Omar "presupuesto gracias"')) == []
    [moment] = find("speaker:Ana gracias").hits[0].moments
    assert moment.sentence.speaker == "possibly Ana María"
    assert marked(find("speaker:Ana title:his"))[0][0] == "title"
    assert find("").facets["speaker"] == [("Omar", 2), ("Ana María", 1), ("possibly Ana María", 1)]


def test_a_name_that_hundreds_of_voices_share_finds_what_any_of_them_said(archive, ana, find):
    for title, name in (("his", "Omar Haddad"), ("hers", "Ana")):
        item_id = add_item(archive, ana, title=title)
        add_sentences(archive, item_id, "the budgets passed")
        add_speaker(archive, ana, item_id, name=name, sound=name)
    with archive.database.write() as db:
        others = {"owner_id": ana.id, "named_at": 0}
        db.add_all(Voice(name=f"Omar {n}", folded_name=f"omar {n}", **others) for n in range(499))
    index_all(archive)
    assert titles(find("speaker:Omar budget passed")) == ["his"]
    assert marked(find("speaker:Omar budget")) == [("transcript", 500, ["budgets"])]
    assert titles(find("speaker:Omar harbour")) == []
    with pytest.raises(BadInputError, match="fits 500 voices"):
        find('speaker:Omar "budgets passed"')


def test_words_in_one_passage_come_first_and_scattered_ones_are_labelled(archive, ana, find):
    padding = ["and so the talk went on for a good while longer"] * 5
    together, apart = add_item(archive, ana, title="a"), add_item(archive, ana, title="water price")
    add_sentences(archive, together, *padding * 9, "the price went up", "for water")
    add_sentences(archive, apart, "water water water", *padding, "price price price")
    scattered = add_item(archive, ana, title="b")
    add_sentences(archive, scattered, "water water water", *padding, "price price price")
    index_all(archive)
    ranked = [(hit.title, hit.is_scattered) for hit in find("water price").hits]
    assert ranked == [("water price", True), ("a", False), ("b", True)]


def test_dates_and_durations(archive, ana, find):
    dates = {"a": "2020", "b": "2021-03-15", "c": "2021-04-01T23:30:00+05:00", "d": None}
    for minutes, (title, recorded) in enumerate(dates.items(), 1):
        add_item(archive, ana, title=title, recorded=recorded, seconds=60 * minutes, source="x")
    index_all(archive)
    expected = {
        "recorded:2020-06": "a",
        "recorded:2021/3/15..2021-04-01": "bc",
        "date:>2021-03": "c",
        "recorded:[* TO 2020]": "a",
        "-recorded:2021": "ad",
        "duration:>2m": "cd",
        "duration:90s..3:00": "bc",
        "added:>=2000 kind:Audio": "abcd",
        "added:<2000": "",
    }
    assert {query: "".join(titles(find(query))) for query in expected} == expected
    assert (find("x recorded:2021").undated, find("title:b recorded:2021").undated) == (1, 0)
    assert find("", filters={"recorded": "2020"}).undated == 1
    assert find("x").histogram == [("2020", 1), ("2021-03", 1), ("2021-04", 1)]
    assert find("x").facets["recorded"] == [("2021", 2), ("2020", 1)]
    orders = {"newest": "cbad", "oldest": "abcd", "longest": "dcba", "added": "dcba"}
    assert {s: "".join(hit.title for hit in find("x", sort=s).hits) for s in orders} == orders


def test_equal_hits_keep_their_pages_while_items_arrive(archive, ana, find):
    ids = [add_item(archive, ana, title="same") for _ in range(30)]
    index_all(archive)
    with archive.database.read() as db:
        as_of_ms = round(db.get(Item, ids[-1]).ingested_at * 1000)
    paged = []
    for offset in range(0, 30, 7):
        paged += [
            hit.item_id for hit in find("same", limit=7, offset=offset, as_of_ms=as_of_ms).hits
        ]
        add_item(archive, ana, title="same")
        index_all(archive)
    assert paged == ids[::-1]


def test_every_search_says_what_it_could_not_look_through(archive, ana, find):
    add_sentences(archive, add_item(archive, ana, seconds=1800), "سلام", language="ur")
    stopped = add_item(archive, ana, [plan("first")], seconds=1800)
    with archive.database.write() as db:
        jobs.cancel(db, db.get(Item, stopped))
    add_item(archive, ana, [plan("first")], seconds=3600)
    index_all(archive)
    add_item(archive, ana)
    covered = find("nothing").coverage
    assert vars(covered) == {
        "searched": 3,
        "hours": 2,
        "waiting": 2,
        "failed": 1,
        "without_english": 1,
    }


def test_the_largest_queries_are_answered_and_larger_ones_refused(archive, ana, find):
    add_item(archive, ana, title="w7")
    index_all(archive)
    assert find(" ".join(f"w{n}" for n in range(300))).total == 0
    assert find(" OR ".join(f"w{n}" for n in range(240))).total == 1
    with pytest.raises(BadInputError, match="limit"):
        find("gender:(female OR male) " + " ".join(f"w{n}" for n in range(250)))
