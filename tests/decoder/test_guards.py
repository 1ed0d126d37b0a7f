"""The guards, on a recogniser that is made to go wrong."""

import numpy as np

from decoder.protocol import Piece
from decoder.speech.engine import English, Manner, Recognition, Ticket
from decoder.speech.guards import trusted_english, trusted_words
from decoder.speech.window import Window

SENTENCES = ["第一句說話,", "第二句說話?", "第三句说话。"]


class Skipping:
    """Each piece is a sentence. Given several, it passes over the second."""

    name, languages, can_translate = "canned", ("zh",), True
    knows = language_logprobs = encoding_of = print

    def _heard(self, window):
        return [(n, p.start_ms // 10_000) for n, p in enumerate(window.pieces) if n != 1]

    def recognise(self, ticket, window, language, manner):
        heard = self._heard(window)
        return Recognition(
            [window.word(SENTENCES[s], *window.offsets[n : n + 2], 1) for n, s in heard]
        )

    def translate(self, ticket, window, language):
        longest = int(np.argmax(np.diff(window.offsets)))
        heard = self._heard(window)
        if window.duration_ms < 6000:
            heard = [(longest, window.pieces[longest].start_ms // 10_000)]
        texts = [" 没有翻译。" if s == 2 else f" Sentence {s}." for _, s in heard]
        frames = [window.offsets[n] // 20 + 1 for n, _ in heard]
        return English(texts, np.eye(window.frames, dtype=np.float32)[frames])


def three_sentences():
    return Window([Piece(start_ms=n * 10_000, pcm=bytes(4000 * 32)) for n in range(3)])


def test_a_skipped_sentence_is_heard_again_and_all_come_in_one_script():
    words = trusted_words(Skipping(), Ticket(), three_sentences(), "zh", Manner())
    assert [(word.start_ms, word.text) for word in words] == [
        (0, "第一句说话，"),
        (10_000, "第二句说话？"),
        (20_000, "第三句说话。"),
    ]


def test_a_skipped_sentence_is_translated_alone_and_the_source_language_is_never_english():
    spans = [(0, 4000), (4000, 8000), (8000, 12_000)]
    texts = trusted_english(Skipping(), Ticket(), three_sentences(), "zh", spans)
    assert texts == ["Sentence 0.", "Sentence 1.", None]
