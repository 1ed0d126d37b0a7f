"""Makes segments of written text, a sentence each."""

from collections.abc import Iterator

from archive.tables import Segment, SegmentKind
from workers.text.language import LanguageGuesser
from workers.text.sentences import sentences, tidy


class Writer:
    def __init__(
        self, item_id: str, kind: SegmentKind, expected: list[str], chosen: str | None = None
    ) -> None:
        self._item_id, self._kind = item_id, kind
        self._guesser = LanguageGuesser(expected, chosen)

    def look_ahead(self, paragraphs: list[str]) -> None:
        self._guesser.learn(tidy(" ".join(paragraphs)))

    def segments(
        self,
        paragraph: str,
        model: str,
        page: int | None = None,
        span_ms: tuple[int, int] | None = None,
    ) -> Iterator[Segment]:
        paragraph = tidy(paragraph)
        language = self._guesser.guess(paragraph)
        start_ms, end_ms = span_ms or (None, None)
        for sentence in sentences(paragraph, language):
            is_whole = sentence == paragraph
            yield Segment(
                item_id=self._item_id,
                kind=self._kind,
                page=page,
                start_ms=start_ms,
                end_ms=end_ms,
                language=language if is_whole else self._guesser.guess(sentence, language),
                text=sentence,
                words=[],
                model=model,
            )
