import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from app.evaluation.references import read_references
from app.evaluation.turns import turn_errors
from app.evaluation.words import WordErrors, word_errors
from archive.errors import BadInputError
from benchmarks.server import Server
from tests.builders import recording


@pytest.mark.parametrize(
    ("language", "reference", "hypothesis", "errors"),
    [
        ("en", "Mister Hale paid thirty five dollars", "Mr. Hale paid $35.", (4, 0, 0, 0)),
        ("en", "a big red barn door is open", "a bag red door is open here now", (7, 1, 1, 2)),
        ("zh", "历史二十年", "歷史 20 天。", (5, 1, 0, 0)),
        ("fa", "یک کتاب‌ها", "يك كِتاب ها", (3, 0, 0, 0)),
        ("hi", "काम", "कम", (1, 1, 0, 0)),
        ("ko", "서울 날씨", "", (2, 0, 2, 0)),
    ],
)
def test_word_errors_are_counted_by_kind(language, reference, hypothesis, errors):
    assert word_errors(reference, hypothesis, language) == WordErrors(*errors)


TURNS = st.lists(
    st.tuples(st.integers(0, 3), st.integers(1, 5), st.sampled_from("abc")), max_size=6
)


@given(TURNS.filter(len), TURNS)
def test_diarization_error_is_pyannotes(one, other):
    def laid_out(steps):
        turns, annotation, at = [], Annotation(), 1
        for pause, length, name in steps:
            turns.append((at + pause, at := at + pause + length, name))
            annotation[Segment(*turns[-1][:2])] = name
        return turns, annotation

    (reference, theirs), (found, guessed) = laid_out(one), laid_out(other)
    scorer = DiarizationErrorRate(collar=0.5, skip_overlap=True)
    wanted = 100 * scorer(theirs, guessed, uem=Timeline([Segment(0, 100)]))
    assert turn_errors(reference, found).percent == pytest.approx(wanted, abs=0.1)


def test_a_manifests_faults_name_their_row(tmp_path):
    (tmp_path / "a.wav").touch()
    (manifest := tmp_path / "m.csv").write_text("Tests\nFile;Sentence\na.wav;hello\nb.wav;bye\n")
    with pytest.raises(BadInputError, match=r"Row 4 .* no file .*b\.wav"):
        read_references(manifest)
    manifest.write_text("file,title\na.wav,hello\n")
    with pytest.raises(BadInputError, match="No row"):
        read_references(manifest)


def test_eval_scores_words_english_and_turns_and_leaves_no_archive(tmp_path):
    recording(tmp_path / "a.wav", "en-elephant")
    recording(tmp_path / "b.wav", "es-coffee")
    (tmp_path / "a.rttm").write_text("SPEAKER a 1 0 2.6 <NA> <NA> lj <NA> <NA>\n")
    (tmp_path / "m.csv").write_text(
        "file,language,text,english,rttm\n"
        "a.wav,English,Finally a pink elephant walked slowly across the bridge,,a.rttm\n"
        "b.wav,es,,The price of coffee is very high this year.,\n"
    )
    server = Server(tmp_path)
    report = json.loads(server.command("eval", "m.csv", "--profile", "fast", "--json").stdout)
    english, spanish = report["sets"]
    assert [english[name] for name in ("length", "substitutions", "deletions")] == [9, 1, 1]
    assert (english["models"], english["der"] < 10) == (["openai/whisper-base"], True)
    assert ("wer" in spanish, 0 < spanish["chrf"] <= 100) == (False, True)
    assert report["real_time_factor"]["transcribe"] > 0
    assert not server.data_dir.exists()
