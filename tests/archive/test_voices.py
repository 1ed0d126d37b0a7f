import random

import pytest
from sqlalchemy import func, select

from archive.errors import ConflictError
from archive.tables import Speaker, Voice, Voiceprint
from archive.trash import purge
from archive.voices import naming
from archive.voices.matching import match_speakers
from tests.builders import add_item, add_sentences, add_speaker, find, index_all, voiceprint


@pytest.fixture
def hear(archive, ana):
    def hear(sound, name=None):
        add_sentences(archive, item_id := add_item(archive, ana), "hello")
        add_speaker(archive, ana, item_id, name=name, sound=sound)
        return item_id

    return hear


def names(archive):
    with archive.database.read() as db:
        return [speaker.shown_name for speaker in db.scalars(select(Speaker).order_by(Speaker.id))]


def voice_id(db, name):
    return db.scalar(select(Voice.id).filter_by(name=name))


def test_a_name_is_suggested_in_earlier_and_later_files_but_not_for_a_stranger(archive, ana, hear):
    hear("a"), hear("b"), hear("a", "Eva"), hear("a")
    assert names(archive) == ["possibly Eva", "Speaker 1", "Eva", "possibly Eva"]
    index_all(archive)
    assert find(archive, ana, "speaker:eva hello").total == 3


def test_only_a_confirmed_match_changes_the_voiceprint(archive, ana, hear):
    hear("a", "Eva")
    halfway = hear("a b")
    hear("a b b")
    assert names(archive) == ["Eva", "possibly Eva", "Speaker 1"]
    with archive.database.write() as db:
        naming.name_speaker(db, ana, naming.changeable_speaker(db, ana, halfway, 1), "eva")
    assert names(archive) == ["Eva", "Eva", "possibly Eva"]
    purge(archive, ana, halfway)
    assert names(archive) == ["Eva", "Speaker 1"]


def test_a_rejection_outlasts_new_samples_and_a_merge(archive, ana, hear):
    hear("a", "Eva")
    wrong = hear("a")
    with archive.database.write() as db:
        naming.reject(db, naming.changeable_speaker(db, ana, wrong, 1))
        naming.enrol(db, ana, "Eva", [voiceprint("a")])
        naming.enrol(db, ana, "Eva Diaz", [voiceprint("c")])
    with archive.database.write() as db:
        naming.merge(db, ana, voice_id(db, "Eva"), voice_id(db, "Eva Diaz"))
    assert names(archive) == ["Eva Diaz", "Speaker 1"]
    with archive.database.read() as db:
        assert db.scalars(select(Voice.name)).all() == ["Eva Diaz"]


def test_renaming_reaches_the_index_and_deleting_removes_the_voiceprint(archive, ana, hear):
    hear("a"), hear("b", "Omar")
    with archive.database.write() as db:
        naming.enrol(db, ana, "Eva", [voiceprint("a")])
        naming.rename(db, ana, voice_id(db, "Eva"), "Iris")
    with pytest.raises(ConflictError, match="merge"), archive.database.write() as db:
        naming.rename(db, ana, voice_id(db, "Iris"), "OMAR")
    index_all(archive)
    assert [find(archive, ana, name).total for name in ("Eva", "Iris")] == [0, 1]
    with archive.database.write() as db:
        naming.forget(db, ana, voice_id(db, "Iris"))
        assert db.scalar(select(func.count(Voiceprint.voice_id))) == 0
    hear("a")
    index_all(archive)
    assert (names(archive), find(archive, ana, "Iris").total) == (
        ["Speaker 1", "Omar", "Speaker 1"],
        0,
    )


def test_each_change_leaves_the_suggestions_that_judging_everyone_again_gives(archive, ana, hear):
    chance = random.Random(1)
    items = [hear(" ".join(chance.choices("abc", k=3))) for _ in range(12)]
    for _ in range(40):
        with archive.database.write() as db:
            speaker = naming.changeable_speaker(db, ana, chance.choice(items), 1)
            if speaker.voice_id is None or chance.random() < 0.4:
                naming.name_speaker(db, ana, speaker, chance.choice(["Eva", "Omar", "Li"]))
            elif chance.random() < 0.8:
                naming.reject(db, speaker)
            else:
                naming.forget(db, ana, speaker.voice_id)
        step_by_step = names(archive)
        with archive.database.write() as db:
            for item_id in items:
                match_speakers(db, item_id)
        assert names(archive) == step_by_step
