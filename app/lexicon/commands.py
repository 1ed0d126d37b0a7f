"""`haystack lexicon`. These open the archive itself, whether or not a server is running."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.client.commands import AsJson
from app.command_settings import command_archive
from archive.errors import BadInputError, HaystackError

if TYPE_CHECKING:
    from archive.lexicon.dumps import Dump
    from archive.store import Archive

lexicon = typer.Typer(help="Names in other languages.", no_args_is_help=True, rich_markup_mode=None)
WIKIMEDIA = "https://dumps.wikimedia.org"


@lexicon.command("import")
def import_dumps(
    paths: Annotated[
        list[Path] | None, typer.Argument(exists=True, help="Dumps, or folders of them.")
    ] = None,
    download: Annotated[
        list[str] | None, typer.Option(help="Languages to fetch first: es,ar.")
    ] = None,
    mirror: Annotated[str, typer.Option(help="Where to fetch them from.")] = WIKIMEDIA,
) -> None:
    """Load Wikipedia's page and langlinks dumps. Each replaces its language's earlier one."""
    from app.client.output import err, print_line
    from archive.lexicon.dumps import find_dumps

    if not paths and not download:
        raise typer.BadParameter("Name some files or folders, or use --download.")
    with command_archive(create=True) as archive:
        fetched = _downloaded(archive, ",".join(download or ()), mirror)
        dumps, remarks = find_dumps([*(paths or ()), *fetched])
        for remark in remarks:
            err.print(remark)
        if not dumps:
            raise HaystackError(
                "There is no pair of files like eswiki-20260101-{page,langlinks}.sql.gz."
            )
        failures = 0
        for dump in dumps:
            try:
                print_line(_imported(archive, dump))
            except BadInputError as error:
                err.print(f"{error} What the lexicon had for '{dump.language}' is unchanged.")
                failures += 1
    raise typer.Exit(1 if failures else 0)


@lexicon.command()
def lookup(
    title: Annotated[str, typer.Argument(help="* stands for any text, and ? for one letter.")],
    source: Annotated[str, typer.Option("--from", help="The default is any language.")] = "",
    target: Annotated[str, typer.Option("--to")] = "",
    rank: Literal["score", "count", "title"] = "score",
    splits: Annotated[bool, typer.Option(help="Pairs that come only from splits.")] = True,
    linked: Annotated[bool, typer.Option(help="Titles that one article links to.")] = False,
    limit: Annotated[int, typer.Option(min=1, max=20_000)] = 100,
    as_json: AsJson = False,
) -> None:
    """Print a title's translations, the best first."""
    from app.client.output import err, print_json, print_line
    from archive.lexicon.keys import language_code
    from archive.lexicon.lookup import Lookup, look_up

    asked = Lookup(title, language_code(source), language_code(target), rank, splits, linked)
    with command_archive() as archive:
        found, is_all = look_up(archive, asked, limit)
    if as_json:
        from app.lexicon.schemas import PairOut

        results = [PairOut.of(pair).model_dump(by_alias=True) for pair in found[:limit]]
        print_json({"total": len(found), "results": results, "complete": is_all})
    for pair in () if as_json else found[:limit]:
        counts = f"via {pair.via}" if pair.via else f"count {pair.count}, split {pair.split}"
        print_line(
            pair.source_language,
            pair.source,
            pair.target_language,
            pair.target,
            "own" if pair.own_id else counts,
        )
    if len(found) > limit or not is_all or not found:
        err.print("There are more." if found else "Nothing was found.")
    raise typer.Exit(0 if found else 1)


@lexicon.command()
def remove(language: str) -> None:
    """Take a language's dump out again."""
    from archive.lexicon.importing import remove_dump
    from archive.lexicon.keys import language_code

    with command_archive() as archive:
        remove_dump(archive, language_code(language) or "")


def _downloaded(archive: "Archive", languages: str, mirror: str) -> list[Path]:
    from app.client.output import progress_bar
    from archive.lexicon.download import download_dump
    from archive.lexicon.keys import language_code

    codes, files = filter(None, map(language_code, languages.replace(",", " ").split())), []
    with progress_bar() as bar:
        task = bar.add_task("Downloading", visible=bool(languages))

        def report(name: str, done: int, size: int) -> None:
            bar.update(task, description=name, completed=done, total=size)

        for code in list(codes):
            files += download_dump(mirror, code, archive.settings.cache_dir / "dumps", report)
    return files


def _imported(archive: "Archive", dump: "Dump") -> str:
    from app.client.output import progress_bar
    from archive.lexicon.importing import import_dump

    began, size = time.monotonic(), dump.page.stat().st_size + dump.langlinks.stat().st_size
    with progress_bar() as bar:
        task = bar.add_task("", total=size + 1)
        loaded = import_dump(
            archive,
            dump,
            lambda read: bar.advance(task, read),
            lambda step: bar.update(task, description=f"{step} {dump.language}"),
        )
    counts = f"{loaded.pairs:,} pairs from {loaded.links:,} links"
    return f"{dump.language}, {dump.date}: {counts}, in {time.monotonic() - began:.1f} s"
