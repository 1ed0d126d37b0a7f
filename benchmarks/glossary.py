"""What a glossary does for its terms, and whether it puts them where they were not said."""

import json
import tempfile
from pathlib import Path

import typer

from app.evaluation.trial import process, scratch_server
from app.evaluation.words import normal, word_errors
from archive.lexicon.dumps import plain_titles, read_rows
from benchmarks.recordings import clips_in, join
from benchmarks.targets import conclude

# Model-labelled: the names and jargon of each set's references, and as many that are not in them.
TERMS = json.loads(Path(__file__).with_name("glossary_terms.json").read_text())
COLUMNS, MOST_TITLES = ("ll_lang", "ll_title"), 5000


def counts(terms: list[str], text: str, language: str) -> list[int]:
    return [normal(text, language).count(normal(term, language)) for term in terms]


def wikipedia_titles(corpus: Path, language: str) -> list[str]:
    """Thousands of real names, few of which are said."""
    files = sorted((corpus / "wikipedia").rglob("*-langlinks.sql.gz"))
    rows = (row for file in files for some in read_rows(file, COLUMNS) for row in some)
    titles = plain_titles([title for code, title in rows if code == language])
    return list(dict.fromkeys(t for t in titles if t.replace(" ", "").isalpha() and len(t) < 40))


def main(corpus: Path) -> None:
    found, extra = [0, 0, 0], [0, 0, 0]
    with tempfile.TemporaryDirectory() as folder, scratch_server({}) as server:
        for language, listed in TERMS.items():
            join(file := Path(folder, f"{language}.wav"), clips := clips_in(corpus, language))
            reference, terms = " ".join(clip.text for clip in clips), ", ".join(listed).split(", ")
            said = counts(terms, reference, language)
            padded = terms + wikipedia_titles(corpus, language)[:MOST_TITLES]
            for turn, glossary in enumerate(([], terms, padded)):
                run = process(server, file, language=language, glossary=", ".join(glossary))
                written = counts(terms, run.text, language)
                right = sum(map(min, said, written))
                found[turn] += right
                extra[turn] += sum(written) - right
                print(
                    f"{language}, {len(glossary):,} terms: {right} of {sum(said)} found, "
                    f"{sum(written) - right} unsaid, "
                    f"{word_errors(reference, run.text, language).percent:.2f}% errors, "
                    f"{run.stages['transcribe']['seconds']:.1f} s",
                    flush=True,
                )
    conclude({"recall": found[1] > found[0], "insertions": extra[1] <= extra[0]})


if __name__ == "__main__":
    typer.run(main)
