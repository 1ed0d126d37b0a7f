"""From canned recogniser output to words and sentences."""

import itertools

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from tokenizers import Tokenizer

from decoder.protocol import Word
from decoder.whisper.alignment import Alignment, TokenRun, monotonic_cuts, token_runs
from decoder.whisper.batcher import Hypothesis
from decoder.whisper.engine import is_invented
from decoder.whisper.language import steadiest_path
from decoder.whisper.sentences import share_english, split_sentences


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("en", ' He said, "pay $3.50!"', [" He", " said,", ' "pay', ' $3.50!"']),
        ("es", " ¿Qué pasó?", [" ¿Qué", " pasó?"]),
        ("zh", "饕,80%是1.5倍。", ["饕,", "80%", "是", "1.5", "倍。"]),
        ("ur", " ٹھیک ہے۔", [" ٹھیک", " ہے۔"]),
    ],
)
def test_tokens_become_whole_words(language, text, words):
    tokenizer = Tokenizer.from_file(hf_hub_download("openai/whisper-tiny", "tokenizer.json"))
    tokens = tokenizer.encode(text, add_special_tokens=False).ids
    assert [run.text for run in token_runs(tokenizer, tokens, language)] == words


@given(arrays(float, (3, 5), elements=st.integers(0, 9)))
def test_the_cuts_are_the_best_there_are(gain):
    def total(cuts):
        return sum(gain[row, a:b].sum() for row, (a, b) in enumerate(itertools.pairwise(cuts)))

    every = [(0, *inner, 5) for inner in itertools.combinations_with_replacement(range(6), 2)]
    assert total(monotonic_cuts(gain, np.zeros(6))) == max(map(total, every))


def test_speech_that_no_word_listened_to_is_reported():
    heard = np.zeros((4, 1000), np.float32)
    heard[range(4), [10, 40, 700, 720]] = 1
    runs = [TokenRun("w", token, token + 1) for token in range(3)]
    assert Alignment(heard).unheard(runs, 20_000, 3000) == [(800, 14_000), (14_000, 20_000)]


@pytest.mark.parametrize(
    ("tokens", "kept"),
    [([1, 2] + [7, 8, 9] * 8, [1, 2, 7, 8, 9]), ([1, 2] + [7, 8, 9] * 3, None), ([5] * 24, [5])],
)
def test_a_loop_is_cut_but_a_few_repeats_are_speech(tokens, kept):
    hypothesis = Hypothesis(list(tokens), [0.0] * len(tokens))
    assert (hypothesis.cut_loop(), hypothesis.tokens) == (kept is not None, kept or tokens)


def sentences_of(text):
    """A `_` is a pause of 0.7 s."""
    words, at = [], 0
    for each in text.split():
        if each != "_":
            words.append(Word(text=f" {each}", start_ms=at, end_ms=at + 700, confidence=1))
        at += 700
    return ["".join(word.text for word in s).strip() for s in split_sentences(words)]


def test_sentences_end_at_stops_and_long_pauses_but_not_at_abbreviations():
    assert sentences_of("Mr. Hale came, _ late. Why? So _ _ _ _ then") == [
        "Mr. Hale came, late.",
        "Why?",
        "So",
        "then",
    ]
    assert sentences_of("y _ no hay puntos _ pero hay pausas") == [
        "y no hay puntos",
        "pero hay pausas",
    ]
    assert all(len(sentence.split()) * 700 <= 16_000 for sentence in sentences_of("word " * 42))


def test_english_follows_its_sentence_even_when_one_word_looked_elsewhere():
    words = [" A", " red", " house.", " It", " burns."]
    heard = np.zeros((5, 30), np.float32)
    heard[range(5), [1, 8, 5, 22, 25]] = 1
    heard[3, [9, 22]] = 0.6, 0.4
    runs = [TokenRun(word, place, place + 1) for place, word in enumerate(words)]
    assert share_english(runs, heard, [0, 10, 20, 30]) == ["A red house.", "", "It burns."]


def test_a_language_switch_needs_good_evidence():
    main, weak, strong = [0, -9], [-2, 0], [-9, 0]
    assert steadiest_path(np.array([main, weak, main, strong, main])) == [0, 0, 0, 1, 0]


@pytest.mark.parametrize(
    ("no_speech", "duration_ms", "logprob", "invented"),
    [
        (0.93, 416, -0.4, True),
        (0.66, 20_000, -1.4, True),
        (0.7, 20_000, -0.6, False),
        (0.1, 400, -1.5, False),
    ],
)
def test_a_confident_sign_off_over_a_scrap_of_noise_is_dropped(
    no_speech, duration_ms, logprob, invented
):
    assert is_invented(no_speech, duration_ms, logprob) == invented
