"""From a dump's two files to rows of pairs, in little memory."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate, compress, repeat

import numpy as np

from archive.lexicon.dumps import Dump, plain_titles, read_rows
from archive.lexicon.keys import CODE, keys_of, wiki_language
from archive.lexicon.splitting import split_pairs

# The article's key and title; the other's language, key and title; count and split.
Row = tuple[str, str, str, str, str, int, int]
Report = Callable[[int], None]
# A pair that is written in several goes is summed when it is read.
SPLITS_HELD = 300_000


class Articles:
    """Titles and keys by page id. A dict of English Wikipedia's would take gigabytes."""

    def __init__(self, dump: Dump, report: Report) -> None:
        ids, self._ends, self._text = array("q"), array("q", [0]), bytearray()
        wanted = ("page_id", "page_namespace", "page_title", "page_is_redirect")
        for rows in read_rows(dump.page, wanted, report):
            own = [(i, title) for i, space, title, redirects in rows if space == redirects == "0"]
            titles = plain_titles([title for _, title in own])
            both = [f"{a}\n{b}\n".encode() for a, b in zip(titles, keys_of(titles), strict=True)]
            ids.extend([int(i) for i, _ in own])
            self._ends.extend(accumulate(map(len, both), initial=self._ends.pop()))
            self._text += b"".join(both)
        self._order = np.argsort(ids, kind="stable")
        self._ids = np.asarray(ids)[self._order]

    def find(self, page_ids: list[int]) -> tuple[list[bool], list[str], list[str]]:
        """Which of the pages are articles, and those ones' titles and keys."""
        places = self._ids.searchsorted(page_ids)
        is_article = places < self._ids.searchsorted(page_ids, "right")
        ends, numbers, text = np.asarray(self._ends), self._order[places[is_article]], self._text
        spans = zip(ends[numbers].tolist(), ends[numbers + 1].tolist(), strict=True)
        lines = b"".join([text[start:end] for start, end in spans]).decode().split("\n")
        return is_article.tolist(), lines[:-1:2], lines[1::2]


class Pairing:
    """It works on whole columns at a time, which is twice as fast as row by row."""

    def __init__(self, dump: Dump, report: Report) -> None:
        self._dump, self._report = dump, report
        self._splits = Counter[tuple[str, str, str]]()
        self._hashes = array("q")
        self.links = 0

    def rows(self) -> Iterator[list[Row]]:
        articles, wanted = Articles(self._dump, self._report), ("ll_from", "ll_lang", "ll_title")
        for links in read_rows(self._dump.langlinks, wanted, self._report):
            is_article, heads, head_keys = articles.find([int(link[0]) for link in links])
            links = list(compress(links, is_article))
            known = {given: wiki_language(given) for given in {link[1] for link in links}}
            known = {given: code if CODE.fullmatch(code) else "" for given, code in known.items()}
            codes, titles = [known[link[1]] for link in links], plain_titles([x[2] for x in links])
            columns = head_keys, heads, codes, keys_of(titles), titles, repeat(1), repeat(0)
            rows = [row for row in zip(*columns, strict=False) if row[1] and row[2] and row[4]]
            self.links += len(rows)
            for _, head, code, _, title, _, _ in rows:
                if "(" in head or ":" in head or "（" in head or "：" in head:
                    self._splits.update([(a, code, b) for a, b in split_pairs(head, title)])
            yield self._counted(rows)
            if len(self._splits) > SPLITS_HELD:
                yield self._take_splits()
        yield self._take_splits()

    def distinct_pairs(self) -> int:
        hashes = np.asarray(self._hashes)
        hashes.sort()
        return int(np.count_nonzero(hashes[1:] != hashes[:-1])) + bool(len(hashes))

    def _take_splits(self) -> list[Row]:
        splits, self._splits = self._splits, Counter()
        heads, codes, titles = ([pair[side] for pair in splits] for side in range(3))
        columns = keys_of(heads), heads, codes, keys_of(titles), titles
        return self._counted(list(zip(*columns, splits.values(), splits.values(), strict=True)))

    def _counted(self, rows: list[Row]) -> list[Row]:
        self._hashes.extend([hash((r[1].casefold(), r[2], r[4].casefold())) for r in rows])
        return rows
