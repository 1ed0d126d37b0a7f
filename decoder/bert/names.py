"""People, places and organisations in English text."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding

from decoder.bert.network import Bert
from decoder.protocol import Name, NameKind, Names

MAX_TOKENS = 512
KINDS: dict[str, NameKind] = {"PER": "person", "LOC": "place", "ORG": "organisation"}
SURE_ABOVE = 0.75
# The model is used to sentences.
CARRIER = "The news about {} came later."


class NameEngine:
    def __init__(self, name: str, folder: Path, threads: int) -> None:
        self._name, self._bert = name, Bert(folder, threads, MAX_TOKENS)
        self._labels: list[str] = json.loads((folder / "labels.json").read_text())

    def find(self, texts: Sequence[str]) -> Names:
        tagged = self._bert.read([_in_mixed_case(text) for text in texts])
        return Names(model=self._name, names=[list(self._names(*each)) for each in tagged])

    def judge_titles(self, titles: Sequence[str]) -> Names:
        """For each, one name that spans it, or none: most of Wikipedia's titles are plain words."""
        found, offset = self.find(list(map(CARRIER.format, titles))), CARRIER.index("{")
        judged = []
        for title, names in zip(titles, found.names, strict=True):
            own = [name for name in names if offset <= name.start < offset + len(title)]
            is_name = 2 * sum(name.end - name.start for name in own) > len(title)
            is_name &= not self._is_ordinary(title)
            judged.append([Name(kind=own[0].kind, start=0, end=len(title))] if is_name else [])
        return Names(model=self._name, names=judged)

    def _is_ordinary(self, title: str) -> bool:
        """The model trusts any capital. Its vocabulary knows "city" is commoner than "City"."""
        if " " in title:
            return title.partition(" ")[2].islower()
        return self._bert.rank_of(title.lower()) < self._bert.rank_of(title)

    def _names(self, tokens: Encoding, chances: NDArray[np.float32]) -> Iterator[Name]:
        """A word is what its first token says. Words join while they go on with one name."""
        runs: list[tuple[str, int, int, list[float]]] = []
        for word, group in groupby(range(len(tokens)), tokens.word_ids.__getitem__):
            first, *others = group
            if word is None:
                continue
            mark, _, kind = self._labels[chances[first].argmax()].partition("-")
            sure = sum(
                c
                for c, label in zip(chances[first], self._labels, strict=True)
                if label[2:] == kind
            )
            start, end = (
                tokens.token_to_chars(first)[0],
                tokens.token_to_chars((others or [first])[-1])[1],
            )
            if runs and runs[-1][0] == kind and (mark == "I" or runs[-1][2] == start):
                runs[-1] = (kind, runs[-1][1], end, [*runs[-1][3], sure])
            else:
                runs.append((kind, start, end, [sure]))
        for kind, start, end, sureness in runs:
            if kind in KINDS and end - start > 1 and np.mean(sureness) > SURE_ABOVE:
                yield Name(kind=KINDS[kind], start=start, end=end)


def _in_mixed_case(text: str) -> str:
    """The model takes any word in capitals for an organisation, and captions are all capitals."""
    titled = text.title()
    return titled if text.isupper() and len(titled) == len(text) else text
