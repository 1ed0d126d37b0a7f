"""What an uploader says about a file, cleaned the same way for the browser and the API."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from archive.dates import recorded_date
from archive.errors import BadInputError
from archive.languages import chosen_language
from archive.typed_text import MAX_PROSE_LENGTH, limited

MAX_KEYWORDS = MAX_EXTRA = 200
MAX_TERMS, MAX_TERM_LENGTH = 10_000, 100
PROFILES = ("fast", "balanced", "accurate")
YES, NO = ("true", "1", "yes", "on"), ("false", "0", "no", "off")
SEPARATOR = re.compile(r"[,;\n，、；،؛]")
TERM_SEPARATOR = re.compile(rf"{SEPARATOR.pattern}|[\r\t]")


@dataclass(frozen=True)
class Details:
    """`readers` are names, as `users.reader_keys` takes them."""

    title: str | None = None
    source: str | None = None
    language: str | None = None
    keywords: Sequence[str] = ()
    recorded: str | None = None
    readers: Sequence[str] = ()
    extra: Mapping[str, str] = field(default_factory=dict)
    profile: str | None = None
    two_passes: bool | None = None
    glossary: Sequence[str] = ()

    @classmethod
    def from_text(
        cls,
        title: str = "",
        source: str = "",
        language: str = "",
        keywords: Sequence[str] = (),
        recorded: str = "",
        readers: Sequence[str] = (),
        extra: Mapping[str, str] | None = None,
        profile: str = "",
        two_passes: str = "",
        glossary: Sequence[str] = (),
    ) -> "Details":
        return cls(
            title=limited("title", title) or None,
            source=limited("source", source) or None,
            language=chosen_language(language),
            keywords=clean_keywords(keywords),
            recorded=recorded_date(recorded),
            readers=tuple(filter(None, (limited("readers", each) for each in readers))),
            extra=clean_extra(extra or {}),
            profile=chosen_profile(profile),
            two_passes=_yes_or_no("two_passes", two_passes),
            glossary=clean_terms(glossary),
        )

    def over(self, lesser: "Details") -> "Details":
        """Keywords and terms add up; of all else, the lesser's is taken where this has none."""
        return Details(
            self.title or lesser.title,
            self.source or lesser.source,
            self.language or lesser.language,
            tuple(dict.fromkeys([*self.keywords, *lesser.keywords])),
            self.recorded or lesser.recorded,
            self.readers or lesser.readers,
            {**lesser.extra, **self.extra},
            self.profile or lesser.profile,
            lesser.two_passes if self.two_passes is None else self.two_passes,
            tuple(dict.fromkeys([*self.glossary, *lesser.glossary])),
        )


def chosen_profile(text: str) -> str | None:
    if (name := text.strip().lower()) and name not in PROFILES:
        raise BadInputError(f"There is no profile '{text[:40]}', only {', '.join(PROFILES)}.")
    return name or None


def _yes_or_no(what: str, text: str) -> bool | None:
    if (word := text.strip().lower()) and word not in YES + NO:
        raise BadInputError(f"{what} is '{text[:40]}'. It has to be true or false.")
    return word in YES if word else None


def clean_terms(texts: Iterable[str]) -> tuple[str, ...]:
    """A glossary, as lines, a spreadsheet's cells or a list with commas."""
    parts = (part.strip('" ') for text in texts for part in TERM_SEPARATOR.split(text))
    cleaned = (limited("glossary term", part.lstrip("\ufeff"), MAX_TERM_LENGTH) for part in parts)
    terms = tuple(dict.fromkeys(term for term in cleaned if any(map(str.isalnum, term))))
    if len(terms) > MAX_TERMS:
        raise BadInputError(f"The glossary has {len(terms):,} terms; the limit is {MAX_TERMS:,}.")
    return terms


def clean_keywords(texts: Iterable[str]) -> tuple[str, ...]:
    parts = (part for text in texts for part in SEPARATOR.split(text))
    words = tuple(dict.fromkeys(filter(None, (limited("keyword", part) for part in parts))))
    if len(words) > MAX_KEYWORDS:
        raise BadInputError(f"There are {len(words)} keywords; the limit is {MAX_KEYWORDS}.")
    return words


def clean_extra(given: Mapping[str, str]) -> dict[str, str]:
    named = ((limited("name of a detail", name), text) for name, text in given.items())
    extra = {name: limited(name, text, MAX_PROSE_LENGTH) for name, text in named}
    if len(extra := {name: text for name, text in extra.items() if name and text}) > MAX_EXTRA:
        raise BadInputError(f"There are {len(extra)} other details; the limit is {MAX_EXTRA}.")
    return extra
