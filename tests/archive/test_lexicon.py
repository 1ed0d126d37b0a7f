import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import inspect

from archive.errors import BadInputError
from archive.lexicon import importing
from archive.lexicon.dumps import find_dumps, plain_titles, read_rows
from archive.lexicon.keys import key_of, keys_of
from archive.lexicon.lookup import Lookup, look_up
from archive.lexicon.own_pairs import Given, add_pairs
from tests.builders import add_item, add_sentences, find, index_all
from tests.dumps import PLACES, write_dump
from workers.spreadsheets.pairs import read_pairs


@pytest.fixture
def load(archive, tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "GRACE_S", 0)

    def load(articles=PLACES, **options):
        [dump], _ = find_dumps(write_dump(tmp_path, articles, **options))
        return importing.import_dump(archive, dump)

    return load


def pairs(archive, text, *languages, **options):
    found, _ = look_up(archive, Lookup(text, *languages, **options))
    return [(pair.source, pair.target, pair.count, pair.split) for pair in found]


@pytest.mark.parametrize("is_old", [True, False])
def test_links_and_their_parts_are_counted(archive, load, is_old):
    more = {"Alien: Romulus (2024)": {"zh": "異形：羅穆路斯（電影）", "fr": "", "de": "Alien"}}
    loaded = load(PLACES | more, is_old=is_old)
    assert (loaded.date, loaded.links, loaded.pairs) == ("2026-01-01", 13, 19)
    assert pairs(archive, "LUXEMBOURG*") == [
        ("Luxembourg (city)", "Luxemburgo (ciudad)", 1, 0),
        ("Luxembourg", "Luxemburgo", 1, 1),
    ]
    assert pairs(archive, "ciudad", "es", "en") == [("ciudad", "city", 1, 1)]
    assert pairs(archive, "异形") == [("異形", "Alien", 1, 1)]
    assert pairs(archive, "ciudad", "en") == pairs(archive, "city", splits=False) == []


def test_dumps_are_summed_whatever_the_direction_and_case_but_never_doubled(archive, load):
    load()
    load(date="20260202")
    load({"City": {"es": "Ciudad"}, "Town (city)": {"es": "Urbe (metrópoli)"}}, wiki="en")
    assert [found[2:] for found in pairs(archive, "city")] == [(2, 1), (1, 1)]
    tables = inspect(archive.lexicon_database.engine).get_table_names()
    assert sum(name.startswith("pairs_") for name in tables) == 2
    importing.remove_dump(archive, "en")
    assert pairs(archive, "city") == [("city", "ciudad", 1, 1)]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:-30], "cut off"),
        (lambda data: gzip.decompress(data).partition(b"'Water'")[0], "cut off"),
        (lambda data: gzip.decompress(data).rpartition(b"/*")[0], "cut off"),
        (lambda data: data[:60] + bytes(9) + data[69:], "damaged|cut off"),
        (lambda data: b"<html>Not found</html>", "no dump"),
    ],
)
def test_a_spoilt_dump_leaves_the_old_one_whole(archive, load, tmp_path, spoil, cause):
    load()
    files = write_dump(tmp_path, PLACES | {"Perro": {"en": "Dog"}}, date="20260202")
    files[1].write_bytes(spoil(files[1].read_bytes()))
    with pytest.raises(BadInputError, match=f"langlinks.sql.gz is .*({cause})"):
        importing.import_dump(archive, find_dumps(files)[0][0])
    assert (pairs(archive, "dog"), pairs(archive, "water")) == ([], [("Water", "Agua", 1, 0)])
    assert len(list(archive.media.root.glob("lexicon/*.keys"))) == 1


@given(st.lists(st.text("a'\\\"(),;é 北", min_size=1), min_size=1, max_size=5), st.booleans())
def test_any_title_is_read_whole(tmp_path, titles, is_old):
    articles = {f"A{number}": {"en": title} for number, title in enumerate(titles)}
    _, langlinks = write_dump(tmp_path, articles, is_old=is_old)
    found = plain_titles(
        [title for rows in read_rows(langlinks, ["ll_title"]) for (title,) in rows]
    )
    assert found[::3] == [title.strip() for title in titles]


@given(st.lists(st.text(st.characters(exclude_categories=["C"]) | st.sampled_from("ßَéA "))))
def test_keys_in_bulk_are_those_made_one_by_one(titles):
    assert keys_of(titles) == list(map(key_of, titles))


def test_wildcards_and_ranking(archive, load):
    films = {f"Cinta {n} (película)": {"en": f"Reel {n} (film)"} for n in range(400)}
    load(PLACES | films | {"Zumo [1]%": {"en": "Juice (film)"}, "Filme": {"en": "Film"}})
    for pattern in ("*scow", "m?scow", "*osco*", "mos*w"):
        assert pairs(archive, pattern) == [("Moscow", "Moscú", 1, 0)], pattern
    assert [found[0] for found in pairs(archive, "*斯?", "zh")] == ["莫斯科"]
    assert [found[0] for found in pairs(archive, "*[1]%")] == ["Zumo [1]%"]
    assert pairs(archive, "*scow", "ar") == pairs(archive, "*scow", None, "ar") == []
    assert [found[1] for found in pairs(archive, "film")] == ["película", "Filme"]
    assert [found[1] for found in pairs(archive, "film", rank="title")] == ["Filme", "película"]
    best, is_all = look_up(archive, Lookup("*", "es"))
    assert (best[0].source, best[0].count, is_all) == ("película", 400, False)
    assert pairs(archive, "moscow", "en", "zh", linked=True) == [("Moscow", "莫斯科", 0, 0)]
    assert add_pairs(archive, "ana", [Given("FILM", "en", "peli", "es")] * 2) == 1
    assert add_pairs(archive, "ana", [Given("Peli", "es", "film", "en")]) == 0
    assert pairs(archive, "*ilm")[0][1] == pairs(archive, "film")[0][1] == "peli"


def test_a_search_finds_a_name_in_every_language(archive, ana, load):
    load()
    texts = {
        "zh": "美国总统访问了莫斯科",
        "ar": "وصل وفد الولايات المتحدة إلى موسكو",
        "es": "llegaron a Moscú desde la ciudad",
        "id": "minum air",
        "en": "the air in the states",
    }
    for language, text in texts.items():
        add_sentences(archive, add_item(archive, ana, title=language), text, language=language)
    index_all(archive)

    def marked(query, **options):
        hits = find(archive, ana, query, **options).hits
        assert not any(hit.is_scattered for hit in hits)
        return {h.title: [m.text[a:b] for m in h.moments for a, b in m.highlights] for h in hits}

    assert marked("Moscow") == {"zh": ["莫斯科"], "ar": ["موسكو"], "es": ["Moscú"]}
    assert marked("莫斯科").keys() == marked("moscu").keys() == {"zh", "ar", "es"}
    both = {"zh": ["美国", "莫斯科"], "ar": ["الولايات المتحدة", "موسكو"]}
    assert marked("united states moscow") == marked('"United States" transcript:Moscow') == both
    assert marked("moscow -(united states)").keys() == {"es"}
    assert marked("water") == {"id": ["air"]}
    assert marked("water OR states")["en"] == ["states"]
    assert marked("city") == marked("moscow", lexicon=False) == {}, "one split is too few"
    assert marked("Moscow", without=("موسكو",)).keys() == {"zh", "es"}
    shown = find(archive, ana, "Moscow", without=("موسكو",)).additions
    assert {(each.title, each.is_used) for each in shown} == {
        ("Moscú", True),
        ("莫斯科", True),
        ("موسكو", False),
    }


@pytest.mark.parametrize(
    ("text", "encoding", "languages"),
    [
        ("source,target,from,to\nSanaa,صنعاء,en,ar\nAden,عدن,en,ar\n", "utf-8-sig", ()),
        (
            "My list\r\n\r\nENGLISH;Arabic;Remark\r\nSanaa;صنعاء;x\r\n;;\r\nAden ;عدن;\r\n",
            "utf-8",
            (),
        ),
        ("en\tar\nSanaa\tصنعاء\nAden\tعدن", "utf-16", ()),
        ("Sanaa\tصنعاء\nAden\tعدن", "utf-8", ("English", "ar")),
    ],
)
def test_own_pairs_as_spreadsheets_save_them(text, encoding, languages):
    found = read_pairs(io.BytesIO(text.encode(encoding)), *languages)
    assert found == [("Sanaa", "en", "صنعاء", "ar"), ("Aden", "en", "عدن", "ar")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Sanaa,صنعاء", "no header"),
        ("en,ar\n\nSanaa,", "Row 3: .* no translation"),
        ("en,es\na,b,c", "Row 2"),
    ],
)
def test_wrong_own_pairs_name_the_cause(text, cause):
    with pytest.raises(BadInputError, match=cause):
        read_pairs(io.BytesIO(text.encode()))
