"""Sends windows to the decoder, once or twice, and saves its answers in their order."""

from collections import Counter
from collections.abc import Generator, Iterable
from concurrent.futures import Future
from contextlib import closing
from typing import cast

from archive.glossary import terms_for
from archive.languages import language_name
from decoder import client
from workers.speech.encodings import Encodings
from workers.speech.pipeline import in_order
from workers.speech.saving import save_passage, supersede
from workers.stage import Outcome, Task

Pieces = list[client.Piece]
Answers = Generator[tuple[Pieces, client.Transcript], None, None]
# The large models' windows each hold a hundred megabytes or more while they wait.
SECOND_PASS_WINDOWS = 8


class Hearing:
    """One run of a stage over some windows."""

    def __init__(self, task: Task, profile: str, replaced: range) -> None:
        """`replaced` has the ids of the passages that an earlier pass made of the same speech."""
        self._task, self._profile, self._replaced = task, cast(client.Profile, profile), replaced
        self._heard_ms = Counter[str](task.item.language_amounts)
        # By language; None where there was no model.
        self._models: dict[str, str | None] = dict(task.checkpoint.get("by_language", {}))
        with task.archive.database.read() as db:
            self._glossary = terms_for(db, task.item.id)
        if profile == "accurate":
            task.result(task.decoder.prepare_accurate())

    @property
    def models(self) -> str:
        return ", ".join(dict.fromkeys(filter(None, self._models.values())))

    def saved(
        self, windows: Iterable[Pieces], channel: int | None = None, **checkpoint: int
    ) -> Generator[int, None, None]:
        """Yields how far it has come, after each window."""
        task, encodings = self._task, Encodings(self._task.folder)
        with closing(self._answers(windows)) as answers:
            for pieces, transcript in answers:
                for passage in transcript.passages:
                    self._models[passage.language] = passage.model
                if task.item.chosen_language and None in self._models.values():
                    raise client.NoModelError(self._lack())
                found = [passage for passage in transcript.passages if passage.model]
                place = {"until_ms": pieces[-1].end_ms, "by_language": dict(self._models)}
                with task.saving(self.models, **place, **checkpoint) as (db, item):
                    rows = [save_passage(db, item.id, channel, passage) for passage in found]
                    supersede(db, item.id, self._replaced, channel, rows)
                    item.language_amounts = dict(self._heard_ms)
                    item.speech_models = dict(self._models)
                for row, passage in zip(rows, found, strict=True):
                    if passage.encoding:
                        encodings.put(row.id, passage.encoding)
                yield pieces[-1].end_ms

    def outcome(self) -> Outcome:
        if None not in self._models.values():
            return Outcome(None if self._heard_ms else "No speech was found.")
        if not any(self._models.values()):
            raise client.NoModelError(self._lack())
        return Outcome(self._lack())

    def _lack(self) -> str:
        names = " or ".join(
            language_name(code) for code, model in self._models.items() if not model
        )
        return (
            f"No model here can transcribe {names}, so that speech is left blank. "
            "An administrator can name one in HAYSTACK_SPEECH_MODELS."
        )

    def _answers(self, windows: Iterable[Pieces]) -> Answers:
        with closing(self._first_pass(windows)) as first:
            yield from self._second_pass(first) if self._profile == "accurate" else first

    def _first_pass(self, windows: Iterable[Pieces]) -> Answers:
        task, language, heard_ms = self._task, self._task.item.chosen_language, self._heard_ms
        is_last = self._profile != "accurate"

        def send(rank: int, pieces: Pieces) -> Future[client.Transcript]:
            return task.decoder.transcribe(
                client.TranscribeRequest(
                    pieces=pieces,
                    rank=task.rank(rank),
                    profile=self._profile if is_last else "balanced",
                    language=language,
                    heard_ms=heard_ms,
                    glossary=self._glossary if is_last else [],
                )
            )

        # The first words go alone, so that their language can steady the detection of the rest.
        answers = in_order(task, windows, send, may_run_ahead=lambda: bool(language or heard_ms))
        with closing(answers):
            for pieces, transcript in answers:
                for passage in transcript.passages:
                    heard_ms[passage.language] += sum(end - start for start, end in passage.spans)
                yield pieces, transcript

    def _second_pass(self, first: Answers) -> Answers:
        """The first pass gives it each stretch's language, what came before, and one vote."""
        said_before: dict[str, str] = {}

        def send(rank: int, heard: tuple[Pieces, client.Transcript]) -> Future[client.Transcript]:
            pieces, earlier = heard[0], heard[1].passages
            request = client.TranscribeRequest(
                pieces=pieces,
                rank=rank,
                profile="accurate",
                glossary=self._glossary,
                earlier=[passage.model_copy(update={"encoding": None}) for passage in earlier],
                context=said_before,
            )
            said_before.update((passage.language, passage.text) for passage in earlier)
            return self._task.decoder.transcribe(request)

        spoken = (heard for heard in first if heard[1].passages)
        with closing(in_order(self._task, spoken, send, SECOND_PASS_WINDOWS)) as answers:
            for (pieces, _), transcript in answers:
                yield pieces, transcript
