"""A manifest of recordings, with what is known to be said in them."""

from dataclasses import dataclass
from pathlib import Path

from app.evaluation.turns import Turns, read_rttm
from archive.errors import BadInputError
from archive.languages import chosen_language
from workers.batches.rows import Row, column_named, read_rows
from workers.bounded import bounded

SPELLINGS = {
    **dict.fromkeys(("text", "transcript", "transcription", "sentence", "reference"), "text"),
    **dict.fromkeys(("english", "translation"), "english"),
}
SEVERAL_LANGUAGES = ("mul", "mixed")


@dataclass(frozen=True)
class Reference:
    file: Path
    group: str
    language: str | None
    text: str
    english: str
    turns: Turns


def read_references(manifest: Path) -> list[Reference]:
    """Rows that have nothing to score against are left out."""
    with manifest.open("rb") as file:
        rows = read_rows(bounded(file, "manifest"))
    references = []
    for row in rows:
        try:
            references.append(_reference(row, manifest.parent))
        except BadInputError as error:
            raise BadInputError(f"Row {row.number} of the manifest: {error}") from None
    if scored := [each for each in references if each.text or each.english or each.turns]:
        return scored
    raise BadInputError("No row of the manifest has a 'text', an 'english' or an 'rttm'.")


def _reference(row: Row, folder: Path) -> Reference:
    if row.fault:
        raise BadInputError(row.fault)
    cells: dict[str, str] = {}
    for heading, text in row.cells:
        name = heading.strip().casefold()
        if text:
            cells.setdefault(column_named(name) or SPELLINGS.get(name, name), text)

    def existing(column: str) -> Path:
        if not (path := folder / cells.get(column, "").replace("\\", "/")).is_file():
            raise BadInputError(f"There is no file {path}.")
        return path

    file, language = existing("file"), cells.get("language", "")
    return Reference(
        file=file,
        group=cells.get("set", ""),
        language=None if language.lower() in SEVERAL_LANGUAGES else chosen_language(language),
        text=cells.get("text", ""),
        english=cells.get("english", ""),
        turns=read_rttm(existing("rttm"), file.stem) if "rttm" in cells else [],
    )
