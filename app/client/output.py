"""What the commands print. Results go to standard output, and all else to standard error."""

import json
import sys
from typing import Any

from rich.console import Console
from rich.progress import Progress, ProgressColumn
from rich.text import Text

from app.english import english_label
from archive.clock_text import clock_text
from archive.typed_text import one_line

out = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
err = Console(highlight=False, markup=False, emoji=False, soft_wrap=True, stderr=True)
GAPS = {
    "waiting": "being processed",
    "failed": "with a failed or cancelled stage",
    "without_english": "without English",
}
BUSY = ("recording", "queued", "processing")


def progress_bar(*more_columns: str | ProgressColumn) -> Progress:
    columns = (*Progress.get_default_columns()[:3], *more_columns)
    return Progress(*columns, console=err, transient=True, disable=not err.is_terminal)


def print_json(value: Any) -> None:
    sys.stdout.write(json.dumps(value, ensure_ascii=False) + "\n")
    sys.stdout.flush()


def print_line(*parts: object, style: str = "") -> None:
    """Control characters are dropped, so that no title can steer the terminal."""
    out.print("  ".join(one_line(str(part)) for part in parts if part), style=style)


def print_entries(batch: dict[str, Any]) -> None:
    for entry in batch["items"]:
        outcome = entry["outcome"] if entry["outcome"] != "added" else entry["status"]
        print_line(entry["id"], outcome, entry["file"], entry["error"])
    for row in batch["unused_rows"]:
        print_line(f"Row {row['row']} of the manifest names no file that was sent:", row["file"])
    print_batch(batch)


def print_batch(batch: dict[str, Any]) -> None:
    counts = ", ".join(f"{count:,} {name}" for name, count in batch["counts"].items() if count)
    state = "paused" if batch["paused"] else batch["status"]
    done = f"{batch['progress']:.0%}" if batch["status"] in BUSY else ""
    print_line(
        f"Batch {batch['id']}", state, done, time_left(batch), counts, batch["name"], style="bold"
    )


def time_left(batch: dict[str, Any]) -> str:
    return f"about {clock_text(1000 * batch['seconds_left'])} left" if batch["seconds_left"] else ""


def gaps_in(covered: dict[str, int]) -> list[str]:
    return [f"{covered[name]:,} {meaning}" for name, meaning in GAPS.items() if covered[name]]


def print_hits(found: dict[str, Any], url: str) -> None:
    for hit in found["results"]:
        print_line(hit["title"], f"{url}/items/{hit['item_id']}", style="bold")
        for moment in hit["moments"]:
            place = f"page {moment['page']}" if moment["page"] else moment["field"]
            place = place if moment["start"] is None else clock_text(1000 * moment["start"])
            snippet = Text("".join(c if c.isprintable() else " " for c in moment["snippet"]))
            for start, end in moment["highlights"]:
                snippet.stylize("bold yellow", start, end)
            is_translated = moment["field"] == "english"
            trust = english_label(moment["english_kind"], moment["english_stale"]).lower()
            out.print(
                Text.assemble(f"  {place:>8}  ", snippet, (f" ({trust})" * is_translated, "dim"))
            )
            if moment["english"] and not is_translated:
                out.print(f"{'':12}{one_line(moment['english'])} ({trust})", style="dim")
    covered = found["coverage"]
    gaps = gaps_in(covered)
    err.print(
        "; ".join([f"{found['total']:,} of {covered['searched']:,} items match", *gaps]) + "."
    )
    if found["did_you_mean"]:
        err.print(f"Did you mean: {one_line(found['did_you_mean'])}")
