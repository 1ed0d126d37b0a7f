import io
import json
import zipfile
from datetime import date

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from archive.errors import BadInputError
from workers.batches.dates import DateReader
from workers.batches.manifest import Manifest, read_manifest
from workers.batches.unpacking import parts_of

CLEAN = (
    "file,title,language,recorded,keywords,Case\n"
    'a.mp3,"Río, norte",es,2026-03-31,dam,17\n'
    "b.mp3,Año,,2026-04-02,,\n"
)
SEMICOLONS = (
    "FILE NAME;Title;Lang;Date Recorded;Tags;Case\r\n"
    "a.mp3;Río, norte;Spanish;31.03.2026;dam;17\r\n;;;;;\r\n"
    "b.mp3; Año ;;2.4.2026;;\r\n"
)
AMERICAN = CLEAN.replace("2026-03-31", "3/31/2026").replace("2026-04-02", "4/2/2026")
LISTED = [
    {
        "file": "a.mp3",
        "title": "Río, norte",
        "language": "es",
        "recorded": "31 March 2026",
        "keywords": ["dam"],
        "Case": 17,
    },
    {"file": "b.mp3", "title": "Año", "recorded": "Apr 2, 2026", "Case": None},
]


def workbook():
    with xlsxwriter.Workbook(file := io.BytesIO(), {"default_date_format": "d/m/yy"}) as book:
        book.add_worksheet().write(0, 0, "Read me")
        sheet = book.add_worksheet()
        sheet.write(0, 0, "March intake")
        sheet.write_row(2, 1, CLEAN.partition("\n")[0].split(","))
        sheet.write_row(3, 1, ["a.mp3", "Río, norte", "es", date(2026, 3, 31), "dam", 17])
        sheet.write_row(5, 1, ["b.mp3", "Año", "", date(2026, 4, 2)])
    return file.getvalue()


def read(data):
    return read_manifest(io.BytesIO(data.encode() if isinstance(data, str) else data))


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        SEMICOLONS.encode("cp1252"),
        f"sep=;\r\nMarch intake\r\n\r\n{SEMICOLONS}",
        SEMICOLONS.replace(";", "\t").encode("utf-16"),
        f"Files, by date\n{AMERICAN}".replace("\n", "\r"),
        json.dumps(LISTED),
        json.dumps({"files": LISTED}, indent=2),
        "\n".join(map(json.dumps, LISTED)),
        json.dumps({row["file"]: {k: v for k, v in row.items() if k != "file"} for row in LISTED}),
        workbook(),
    ],
    ids=range(10),
)
def test_a_manifest_as_it_is_really_saved_reads_as_a_clean_one(data):
    found = [(row["file"], row.get("details") or row["fault"]) for row in read(data)]
    assert found == [(row["file"], row["details"]) for row in read(CLEAN)]
    assert (found[0][1]["extra"], found[0][1]["title"]) == ({"Case": "17"}, "Río, norte")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.mp3,03/04/2026,", "day or its month first"),
        ("a.mp3,3/4/26,", "'3/4/26'"),
        ("a.mp3,31/02/2026,", "'31/02/2026'"),
        ("a.mp3,,Elvish", "'Elvish'"),
        ("a.mp3,2026,es,stray", "more cells"),
    ],
)
def test_a_wrong_row_is_named_with_its_cause(row, cause):
    wrong, right = read(f"Title\nfile,date,language\n\n{row}\nb.mp3,2026,es\n")
    assert (wrong["row"], cause in wrong["fault"], "fault" in right) == (4, True, False)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("name,title\na,b", "no column named 'file'"),
        ('[{"file": ', "not valid JSON"),
        (b"PK\3\4x", "damaged"),
    ],
)
def test_a_manifest_that_cannot_be_read_says_why(data, cause):
    with pytest.raises(BadInputError, match=cause):
        read(data)


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("March 2026", "2026-03"),
        ("2026年3月4日", "2026-03-04"),
        ("20260304", "2026-03-04"),
        ("04-Mar-2026", "2026-03-04"),
        ("3/31/2026 2:05 PM", "2026-03-31T14:05:00"),
        ("5.5.2026", "2026-05-05"),
    ],
)
def test_date_spellings(text, iso):
    assert DateReader([]).read(text) == iso


@given(st.text('file,;"\n\r\t{}[]:2/0 é\0', max_size=60))
def test_any_text_gives_rows_or_a_message(text):
    for data in (text, f"file,date\n{text}"):
        try:
            rows = read(data)
        except BadInputError as error:
            assert "manifest" in str(error)
        else:
            assert all(("fault" in row) != ("details" in row) for row in rows)


def test_rows_find_their_files():
    manifest = Manifest(read("file,title\nC:\\in\\A.MP3,1\nx/b.mp3,2\ny/b.mp3,3\nc,4\n"))
    paths = ("a.mp3", "all.zip/y/b.mp3", "c.wav", "z/b.mp3")
    assert [(manifest.row_for(path) or {}).get("row") for path in paths] == [2, 4, 5, None]
    assert "Row 4 names this file too" in manifest.row_for("b.mp3")["fault"]


def test_zip_names_in_an_old_encoding_and_a_zip_past_the_limit():
    name = "北京市新闻发布会的采访录音.txt"
    stand_in = "x" * len(name.encode("gbk"))
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr(stand_in, bytes(5000))
    data = file.getvalue().replace(stand_in.encode(), name.encode("gbk"))
    assert [part.path for part in parts_of("a.ZIP", io.BytesIO(data), 5000)] == [f"a.ZIP/{name}"]
    with pytest.raises(BadInputError, match="unpacks to more than"):
        parts_of("a.zip", io.BytesIO(data), 4999)[0].open()
