import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from workers.speech.packing import FRAME_MS, speech_windows
from workers.speech.rereading import Rereader

FRAME = 512
RUNS = st.lists(st.tuples(st.integers(0, 400), st.integers(3, 1500)), max_size=8)


def sound_of(runs):
    """Silent and loud frames in turn; a loud frame's samples are its number, plus one."""
    loud = np.array([value for pause, talk in runs for value in [0] * pause + [1] * talk], int)
    return np.repeat(loud * (np.arange(len(loud)) + 1), FRAME).astype(np.int16)


def blocks_of(sound, frames=300):
    return (sound[at : at + frames * FRAME] for at in range(0, len(sound), frames * FRAME))


def loudness(pcm):
    return (np.frombuffer(pcm, np.int16)[::FRAME] > 0).astype(np.float32)


@given(RUNS, st.integers(0, 2000))
def test_all_speech_is_packed_once_with_its_true_time(runs, resume_frame):
    sound = sound_of(runs)
    windows = list(speech_windows(blocks_of(sound), loudness, resume_frame * FRAME_MS))
    pieces = [piece for window in windows for piece in window]
    for piece in pieces:
        assert piece.pcm == sound[piece.start_ms * 16 : piece.end_ms * 16].tobytes()
    packed = np.frombuffer(b"".join(piece.pcm for piece in pieces), np.int16)[::FRAME]
    wanted = sound[::FRAME][resume_frame:]
    assert packed[packed > 0].tolist() == wanted[wanted > 0].tolist()
    lengths = [sum(piece.end_ms - piece.start_ms for piece in window) for window in windows]
    assert all(length <= 30_000 for length in lengths)
    assert all(length >= 20_900 for length in lengths[:-1])


def test_a_window_ends_in_a_pause_and_silence_is_left_out():
    first, second = speech_windows(blocks_of(sound_of([(1000, 700), (500, 400)])), loudness)
    spans = [(piece.start_ms // FRAME_MS, piece.end_ms // FRAME_MS) for piece in first + second]
    assert spans == [(994, 1706), (2194, 2600)]


def test_rereading_gives_the_same_sound_in_any_order():
    sound = sound_of([(0, 2000)])
    spans = [[0, 500], [30_000, 41_000], [500, 9_700], [63_990, 64_010]]
    reader = Rereader(blocks_of(sound), spans)
    taken = reader.take(spans[:2]) + reader.take(spans[2:])
    padded = np.pad(sound, (0, 160))
    assert [p.pcm for p in taken] == [padded[a * 16 : b * 16].tobytes() for a, b in spans]
