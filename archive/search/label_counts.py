"""Counts the embedded index's facets in memory.

Tantivy's own exact counts look up the text of every name in every hit, which took half of a search.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from archive.search.fields import LABELS

Labels = dict[str, list[str]]
Ints = NDArray[np.int64]


class LabelCounts:
    """A document is known by a serial number. Each is added once, after all lower ones."""

    def __init__(self) -> None:
        self._codes: dict[str, dict[str, int]] = {name: {} for name in LABELS}
        self._values: list[str] = []
        none = np.zeros(0, np.int64)
        # The serials; where each one's codes start; those codes; and which label each code is of.
        self._arrays: tuple[Ints, Ints, Ints, Ints] = none, np.zeros(1, np.int64), none, none

    @property
    def next_serial(self) -> int:
        return int(self._arrays[0][-1:].sum()) + 1

    def add(self, documents: Iterable[tuple[int, Labels]]) -> None:
        serials, ends, codes, kinds = added = list[int](), list[int](), list[int](), list[int]()
        for serial, labels in documents:
            for kind, name in enumerate(LABELS):
                known = self._codes[name]
                for value in labels.get(name, ()):
                    if value not in known:
                        known[value] = len(self._values)
                        self._values.append(value)
                        kinds.append(kind)
                    codes.append(known[value])
            serials.append(serial)
            ends.append(len(self._arrays[2]) + len(codes))
        a, b, c, d = (
            np.append(old, np.array(new, np.int64))
            for old, new in zip(self._arrays, added, strict=True)
        )
        # All at once, as searches go on meanwhile.
        self._arrays = a, b, c, d

    def count(self, serials: Ints, wanted: dict[str, int]) -> dict[str, list[tuple[str, int]]]:
        """Each wanted label's commonest values among those documents."""
        known, starts, codes, kinds = self._arrays
        places = known.searchsorted(serials)
        firsts, lengths = starts[places], starts[places + 1] - starts[places]
        own = np.repeat(firsts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
        counts = np.bincount(codes.take(own))
        present = counts.astype(bool).nonzero()[0]
        present_kinds, found = kinds.take(present).astype(np.int8), {}
        for name, size in wanted.items():
            best = present[present_kinds == LABELS.index(name)]
            if len(best) > size:
                best = best[counts[best] >= np.partition(counts[best], -size)[-size]]
            pairs = zip(
                (-counts[best]).tolist(), map(self._values.__getitem__, best.tolist()), strict=True
            )
            found[name] = [(value, -negated) for negated, value in sorted(pairs)[:size]]
        return found
