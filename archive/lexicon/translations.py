"""Which translations of a title are sure enough to be used."""

from collections import defaultdict
from collections.abc import Collection

from archive.lexicon.reading import Languages, Pair, Reader

# A pair that comes only from splits is used once this many titles agree on it.
ENOUGH_SPLITS = 5


def sure_translations(
    reader: Reader, keys: Collection[str], sources: Languages, targets: Languages
) -> dict[str, list[Pair]]:
    """By key, the best first."""
    direct = reader.with_keys(keys, sources, targets)
    sure = [p for p in direct if p.own_id or p.is_whole or p.count >= ENOUGH_SPLITS]
    found = defaultdict(list)
    for pair in sorted(sure, key=lambda p: p.merit, reverse=True) + reader.linked(
        keys, sources, targets
    ):
        found[pair.source_key].append(pair)
    return found
