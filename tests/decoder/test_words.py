"""From canned recogniser output to words and sentences."""

import itertools

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from tokenizers import Tokenizer

from decoder.protocol import Piece, Word
from decoder.speech.engine import English
from decoder.speech.glossary import with_glossary
from decoder.speech.guards import is_invented, unheard
from decoder.speech.language import steadiest_path
from decoder.speech.sentences import monotonic_cuts, share_english, split_sentences
from decoder.speech.voting import System, voted
from decoder.speech.window import Window
from decoder.whisper.alignment import token_runs
from decoder.whisper.search import Hypothesis, Search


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
    window = Window([Piece(start_ms=5000, pcm=bytes(20_000 * 32))])
    words = [window.word(" w", first, first + 300, 1) for first in (200, 800, 14_000)]
    assert unheard(window, words) == [(1100, 14_000), (14_300, 20_000)]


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
    assert share_english(English(words, heard), [0, 10, 20, 30]) == [
        "A red house.",
        "",
        "It burns.",
    ]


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


def searched(width, chances):
    """`chances` gives each next token's probability after the tokens so far. 0 is the end."""
    search, widest = Search(width, 0, 50), 0
    while not search.result:
        logprobs = np.full((len(search.live), 10), -30, np.float32)
        for row, hypothesis in zip(logprobs, search.live, strict=True):
            for token, chance in chances(tuple(hypothesis.tokens)).items():
                row[token] = np.log(chance)
        search.advance(list(logprobs), list(logprobs))
        widest += len(search.live) > 1
    return search.result.tokens, widest


def test_a_beam_recovers_from_a_tempting_token_and_narrows_once_its_rivals_rejoin():
    ending = [3, 4, 5, 6, 7, 8, 9, 0]

    def chances(said):
        doubts = {(): {1: 0.52, 2: 0.48}, (1,): {3: 0.7}}
        return doubts.get(said) or {ending[len(said) - 1]: 1}

    assert searched(1, chances) == ([1, *ending[:-1]], 0)
    assert searched(2, chances) == ([2, *ending[:-1]], 3)


def said(text, confidence=0.7, step=400):
    """A `?` marks a word of low confidence, and `_` a pause."""
    return [
        Word(
            text=f" {each.strip('?')}" if each.isascii() else each,
            start_ms=place * step,
            end_ms=place * step + step,
            confidence=0.1 if "?" in each else confidence,
        )
        for place, each in enumerate(text.split())
        if each != "_"
    ]


def written(words):
    return "".join(word.text for word in words).strip()


@pytest.mark.parametrize(
    ("systems", "wanted"),
    [
        (["The cot sat down.", "the cat sat down", "A cat sad down"], "The cat sat down."),
        (["a _ c d e", "a b c _ e", "a b c _ e"], "a b c e"),
        (["a bad? c", "a bed c"], "a bed c"),
        (["", "a b", "a b"], "a b"),
        (["", "", "thanks for watching"], ""),
        (["房价 上章。", "房价 上涨", "访价 上涨"], "房价上涨"),
    ],
)
def test_systems_vote_word_by_word_with_their_confidence(systems, wanted):
    assert written(voted([System(said(text), 1) for text in systems])) == wanted


@given(
    st.lists(st.lists(st.sampled_from(["a", "an", "b", "_"]), max_size=8), min_size=2, max_size=3)
)
def test_voted_words_are_in_order_and_a_unanimous_vote_changes_nothing(systems):
    texts = [" ".join(each) for each in systems]
    words = voted([System(said(text, step=300 + 50 * n), 1) for n, text in enumerate(texts)])
    assert all(a.start_ms < a.end_ms <= b.start_ms for a, b in itertools.pairwise(words))
    assert written(voted([System(said(texts[0]), 1) for _ in texts])) == written(said(texts[0]))


@pytest.mark.parametrize(
    ("first", "second", "wanted"),
    [
        (
            "We met Mulla Bardar, today",
            "He met Mullah Baradar today",
            "We met Mullah Baradar, today",
        ),
        ("Bardar went _ home", "Mullah Baradar went home", "Bardar went _ home"),
        ("a mule barred her _ _ there", "_ _ _ _ Mullah Baradar", "a mule barred her there"),
        ("人 民 访 价 高", "人 民 房 价 低", "人民房价高"),
    ],
)
def test_a_term_takes_only_the_place_of_what_sounded_like_it(first, second, wanted):
    heard = with_glossary(said(first, 0.9), ["Mullah Baradar", "房价"], lambda _: said(second))
    assert written(heard) == wanted.replace(" _", "")


def test_a_window_is_not_decoded_again_for_terms_that_are_there_or_nowhere_near():
    words = said("Kabul is quiet")
    assert with_glossary(words, ["Kabul", "Xinjiang"], pytest.fail) == words


def test_short_terms_of_a_long_glossary_do_not_crowd_out_a_misheard_name():
    words = said("We sat at the inn and met Mula Bradr in a hut")
    short = ["Wes", "Seth", "Zat", "Dee", "Een", "Anne", "Ant", "Mat", "Med", "Ina", "Hud", "Nut"]
    offers = []
    with_glossary(words, ["Mullah Baradar", *short], lambda offer: offers.append(offer) or [])
    assert offers[0].endswith("Mullah Baradar.")


def test_one_term_does_not_push_out_another():
    heard = with_glossary(
        said("Margaret came"), ["Margaret", "Marguerite"], lambda _: said("Marguerite came")
    )
    assert written(heard) == "Margaret came"
