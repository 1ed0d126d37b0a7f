"""From a query as a user means it, to the terms and scores that both engines treat alike."""

import unicodedata
from dataclasses import replace
from itertools import pairwise

from archive.errors import BadInputError
from archive.search.analysis import stemmings
from archive.search.fields import AFTER_ALL, CATCH_ALL, SAID, SPOKEN_FIELDS, said_mark
from archive.search.index import (
    AllOf,
    AnyTerm,
    AnyWord,
    Between,
    Label,
    Phrase,
    Preferring,
    Query,
    WordPrefix,
    Worth,
    all_of,
    any_of,
)
from archive.search.ranges import LATEST, Range
from archive.search.tree import (
    Near,
    Spellings,
    Starting,
    Text,
    Translated,
    Words,
    leaves,
    required_parts,
    wanted_texts,
    with_leaves,
)

UNDATED = Between("recorded_from", AFTER_ALL, AFTER_ALL)
# Solr refuses a query of more than 1,024.
MAX_CLAUSES = 850
# A name that fits more voices is looked up as one clause, without counting how often each said it.
RANKED_VOICES = 4
RANKED_WORDS = 8
TITLE_SCORE = 3
# More than any words' own scores, so that items which have them together come first.
TOGETHER_SCORE = 100
TOGETHER_WITHIN = 30
WORDINGS_TOGETHER = 10
# A word that merely looks like the one typed.
LIKENESS_SCORE = 0.1


def lowered(query: Query) -> Query:
    found = with_leaves(query, _lowered_leaf)
    if sum(1 for _ in leaves(found)) > MAX_CLAUSES:
        voices = max(len(getattr(leaf, "by", None) or ()) for leaf, _ in leaves(query))
        if voices > RANKED_VOICES:
            raise BadInputError(
                f"The speaker's name fits {voices:,} voices, which is too many for this query. "
                "Give more of the name, or search for single words."
            )
        raise BadInputError("The query has more alternatives than the limit. Split it in two.")
    return found


def ranked(query: Query) -> Query:
    """Lowered, and preferring words in the title and words that are found together."""
    typed = [t for t in wanted_texts(query) if isinstance(t, Words) and t.typed != (0, 0)]
    anywhere = [each for each in typed if each.field == CATCH_ALL]
    bonuses: list[Query] = [
        Worth(lowered(Words("title", each.words)), TITLE_SCORE) for each in anywhere[:RANKED_WORDS]
    ]
    required = [ways for part in required_parts(query) if (ways := _wordings(part))]
    pairs = [(a, b) for a, b in pairwise(required[:RANKED_WORDS]) if a[0].field == b[0].field]
    if pairs:
        bonuses.append(Worth(all_of([_together(*pair) for pair in pairs]), TOGETHER_SCORE))
    return Preferring(lowered(query), tuple(bonuses)) if bonuses else lowered(query)


def _wordings(part: Query) -> list[Words]:
    found = wanted_texts(part) if isinstance(part, Translated) else [part]
    return [each for each in found if isinstance(each, Words) and not each.by]


def _together(ones: list[Words], others: list[Words]) -> Query:
    """A translation is likely to stand near a word in its own script."""
    alike = [(a, b) for a in ones for b in others if _script(a) == _script(b)]
    pairs = dict.fromkeys([(ones[0], others[0]), *alike][:WORDINGS_TOGETHER])
    return any_of(
        [_sloppy(a.field, "", a.words[-1], b.words[0], TOGETHER_WITHIN) for a, b in pairs]
    )


def _script(leaf: Words) -> str:
    return unicodedata.name(leaf.words[0][0], "").partition(" ")[0]


def _lowered_leaf(leaf: Query) -> Query:
    match leaf:
        case Text(language=str(language)):
            is_in_it = Worth(Label("language", language), 0)
            return AllOf((is_in_it, _lowered_leaf(replace(leaf, language=None))))
        case Text(field, by=None):
            return _in_field(leaf, field, "")
        case Text(field, by=tuple(keys)):
            fields = SPOKEN_FIELDS if field == CATCH_ALL else (field,)
            marks = [said_mark(key, each) for key in keys for each in fields]
            if len(keys) > RANKED_VOICES and isinstance(leaf, Words) and len(leaf.words) == 1:
                said = (mark + term for [term] in stemmings(leaf.words) for mark in marks)
                return Worth(AnyTerm(SAID, tuple(said)), 1)
            return any_of([_in_field(leaf, SAID, mark) for mark in marks])
        case Range("recorded", low, high):
            ends = Between("recorded_from", 0, high), Between("recorded_to", low, LATEST)
            return Worth(AllOf(ends), 0)
        case Range(field, low, high):
            return Worth(
                Between("ingested_ms" if field == "added" else "duration_ms", low, high), 0
            )
    return leaf


def _in_field(leaf: Text, field: str, mark: str) -> Query:
    match leaf:
        case Words(_, words):
            return _phrase(field, mark, words)
        case Near(_, one, other, distance):
            ends = [(one[-1], other[0]), (other[-1], one[0])]
            close = any_of([_sloppy(field, mark, *pair, distance) for pair in ends])
            whole = [_phrase(field, mark, unit) for unit in (one, other) if len(unit) > 1]
            return all_of([close, *whole])
        case Starting(_, prefix):
            return Worth(WordPrefix(field, mark + prefix), 1)
        case Spellings(_, words):
            return Worth(AnyWord(field, tuple(mark + word for word in words)), LIKENESS_SCORE)
    raise TypeError(f"{leaf} has to be expanded first")


def _phrase(field: str, mark: str, words: tuple[str, ...]) -> Query:
    return any_of([Phrase(field, tuple(mark + t for t in terms)) for terms in stemmings(words)])


def _sloppy(field: str, mark: str, first: str, second: str, slop: int) -> Query:
    """The engines disagree on a term that is near itself, so once has to do."""
    pairs = (tuple(mark + t for t in dict.fromkeys(terms)) for terms in stemmings((first, second)))
    return any_of([Phrase(field, terms, slop * (len(terms) - 1)) for terms in pairs])
