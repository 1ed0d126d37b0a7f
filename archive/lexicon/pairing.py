"""From a dump's two files to rows of pairs, in little memory."""

from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from itertools import accumulate

import numpy as np

from archive.lexicon.dumps import Dump, plain_title, read_rows
from archive.lexicon.keys import CODE, key_of, wiki_language
from archive.lexicon.splitting import HAS_PARTS, split_pairs

# The article's key and title; the other's language, key and title; count and split.
Row = tuple[str, str, str, str, str, int, int]
Report = Callable[[int], None]
# A pair that is written in several goes is summed when it is read.
SPLITS_HELD = 500_000


class Articles:
    """Titles by page id. A dict of English Wikipedia's would take over a gigabyte."""

    def __init__(self, dump: Dump, report: Report) -> None:
        ids, self._ends, self._text = array("q"), array("q", [0]), bytearray()
        wanted = ("page_id", "page_namespace", "page_title", "page_is_redirect")
        for rows in read_rows(dump.page, wanted, report):
            own = [(i, title) for i, space, title, redirects in rows if space == redirects == "0"]
            titles = [plain_title(title).encode() for _, title in own]
            ids.extend(int(i) for i, _ in own)
            self._ends.extend(accumulate(map(len, titles), initial=self._ends.pop()))
            self._text += b"".join(titles)
        self._order = np.argsort(ids, kind="stable")
        self._ids = np.asarray(ids)[self._order]

    def titles(self, page_ids: list[int]) -> list[str]:
        """Empty for a page that is no article."""
        if not len(self._ids):
            return [""] * len(page_ids)
        wanted, back = np.unique(page_ids, return_inverse=True)
        places = np.minimum(self._ids.searchsorted(wanted), len(self._ids) - 1)
        ends, numbers, text = np.asarray(self._ends), self._order[places], self._text
        stops = np.where(self._ids[places] == wanted, ends[numbers + 1], 0)
        found = [
            text[a:b].decode() for a, b in zip(ends[numbers].tolist(), stops.tolist(), strict=True)
        ]
        return list(map(found.__getitem__, back.tolist()))


class Pairing:
    def __init__(self, dump: Dump, report: Report) -> None:
        self._dump, self._report = dump, report
        self._splits = Counter[tuple[str, str, str]]()
        self._hashes = array("q")
        self.links = 0

    def rows(self) -> Iterator[list[Row]]:
        articles = Articles(self._dump, self._report)
        for links in read_rows(
            self._dump.langlinks, ("ll_from", "ll_lang", "ll_title"), self._report
        ):
            codes = {code: wiki_language(code) for code in {link[1] for link in links}}
            codes = {given: code for given, code in codes.items() if CODE.fullmatch(code)}
            heads = articles.titles([int(link[0]) for link in links])
            pairs = [
                (head, codes[code], title)
                for head, (_, code, escaped) in zip(heads, links, strict=True)
                if head and code in codes and (title := plain_title(escaped))
            ]
            self.links += len(pairs)
            parted = {head for head in set(heads) if HAS_PARTS.search(head)}
            for head, code, title in (pair for pair in pairs if pair[0] in parted):
                self._splits.update((a, code, b) for a, b in split_pairs(head, title))
            keys = self._note(pairs)
            yield [(keys[a], a, code, key_of(b), b, 1, 0) for a, code, b in pairs]
            if len(self._splits) > SPLITS_HELD:
                yield self._take_splits()
        yield self._take_splits()

    def distinct_pairs(self) -> int:
        hashes = np.asarray(self._hashes)
        hashes.sort()
        return int(np.count_nonzero(hashes[1:] != hashes[:-1])) + bool(len(hashes))

    def _take_splits(self) -> list[Row]:
        splits, self._splits = self._splits, Counter()
        keys = self._note(splits)
        return [(keys[a], a, code, key_of(b), b, n, n) for (a, code, b), n in splits.items()]

    def _note(self, pairs: Collection[tuple[str, str, str]]) -> dict[str, str]:
        """Count them, and give the articles' keys."""
        self._hashes.extend([hash(f"{a}\n{code}\n{b}".casefold()) for a, code, b in pairs])
        return {head: key_of(head) for head in {pair[0] for pair in pairs}}
