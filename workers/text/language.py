"""Which language a piece of writing is in."""

import math
from collections import Counter
from functools import cache

import regex
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from archive.languages import ENGLISH, FIRST_CLASS, NAMES
from workers.text.scripts import LETTER

SAMPLE_LENGTH = 2000
SENTENCE_LETTERS = 40
# In nats. A heading or a name proves little, so it takes the language of what is around it.
FIRST_CLASS_LEAD = 1.5
ESTABLISHED_LEAD = 3
SAME_PARAGRAPH_LEAD = 1
SURE_LEAD = 2
# Enough to settle it between kindred languages, but not to call another script by that name.
CHOSEN_LEAD = 6
ACCENTED = regex.compile(r"[\p{Latin}--[A-Za-z]]", regex.V1)
LATIN = regex.compile(r"\p{Latin}")
KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
HAN = regex.compile(r"\p{Han}")


@cache
def _identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    # Cantonese is written almost as Mandarin is, and Latin attracts every list of names.
    identifier.set_languages([c for c in identifier.labels if c in NAMES.keys() - {"yue", "la"}])
    return identifier


class LanguageGuesser:
    """Remembers how much of each language the text has had."""

    def __init__(self, expected: list[str], chosen: str | None = None) -> None:
        self._chosen = chosen
        self._letters = Counter(dict.fromkeys(expected, SENTENCE_LETTERS))

    def learn(self, text: str) -> None:
        """Look ahead at a whole page, so that its first words are not judged alone."""
        self._letters[self.guess(text)] += len(LETTER.findall(text))

    def guess(self, text: str, around: str | None = None) -> str:
        text = text[:SAMPLE_LENGTH]
        letters, usual = len(LETTER.findall(text)), max(self._letters.values(), default=0)
        if not letters:
            return around or next((c for c, _ in self._letters.most_common(1)), ENGLISH)
        if 3 * len(HAN.findall(text)) + 3 * len(KANA.findall(text)) > letters:
            is_japanese = KANA.search(text) or self._letters["ja"] > self._letters["zh"]
            return "ja" if is_japanese else "zh"
        # The identifier treats overlapping pieces of words as separate evidence.
        damping = math.sqrt(len(text.encode()))
        ranked = _identifier().rank(text)
        if "prs" in (self._chosen, *self._letters):
            # The identifier takes Dari for Persian, so the uploader's word decides.
            ranked = [("prs" if code == "fa" else code, score) for code, score in ranked]
        scores = {
            code: (score - ranked[0][1]) / damping
            + FIRST_CLASS_LEAD * (code in FIRST_CLASS)
            + CHOSEN_LEAD * (code == self._chosen)
            + SAME_PARAGRAPH_LEAD * (code == around)
            + ESTABLISHED_LEAD
            * math.sqrt(self._letters[code] / max(usual, 1))
            * min(1, SENTENCE_LETTERS / letters)
            for code, score in ranked
        }
        # Code, addresses and part numbers are in no language, and need no translation.
        if not ACCENTED.search(text) and 2 * len(LATIN.findall(text)) > letters:
            scores[ENGLISH] += SURE_LEAD * min(1, SENTENCE_LETTERS / letters)
        return str(max(scores, key=scores.__getitem__))
