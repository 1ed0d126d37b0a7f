"""Fetches a language's newest dump from Wikimedia or a mirror. A broken download is resumed."""

import hashlib
import re
import time
from collections.abc import Callable
from pathlib import Path

import httpx2

from archive.errors import BadInputError, NotFoundError, OutageError
from archive.lexicon.keys import RENAMED

PAUSES_S = (1, 2, 5, 15, 30)
DATES_TRIED = 4
# The file's name, the bytes that are here, and how many there are in all.
Report = Callable[[str, int, int], None]


def download_dump(mirror: str, language: str, folder: Path, report: Report) -> list[Path]:
    site = next((old for old, new in RENAMED.items() if new == language and old != "nb"), language)
    wiki = f"{site.replace('-', '_')}wiki"
    folder.mkdir(parents=True, exist_ok=True)
    # Wikimedia turns away clients that don't say who they are.
    headers = {"User-Agent": "Haystack lexicon import", "Accept-Encoding": "identity"}
    try:
        with httpx2.Client(
            base_url=f"{mirror.rstrip('/')}/{wiki}",
            headers=headers,
            timeout=60,
            follow_redirects=True,
        ) as http:
            date, checksums = _newest_finished(http, wiki)
            for name, sha1 in checksums.items():
                _fetch(http, f"/{date}/{name}", folder / name, sha1, report)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        reason = str(error).partition("\n")[0]
        raise OutageError(
            f"{wiki} could not be fetched: {reason}. Run this again to resume."
        ) from error
    return [folder / name for name in checksums]


def _newest_finished(http: httpx2.Client, wiki: str) -> tuple[str, dict[str, str]]:
    """A run's list of checksums has only the files that it has finished."""
    if (listing := http.get("/")).status_code == httpx2.codes.NOT_FOUND:
        raise NotFoundError(f"{listing.url} has no dumps. Check the language's code.")
    dates = set(re.findall(r'href="(\d{8})/?"', listing.raise_for_status().text))
    for date in sorted(dates, reverse=True)[:DATES_TRIED]:
        sums = http.get(f"/{date}/{wiki}-{date}-sha1sums.txt")
        wanted = rf"([0-9a-f]{{40}}) +({wiki}-{date}-(?:page|langlinks)\.sql\.gz)\b"
        if len(found := {name: sha1 for sha1, name in re.findall(wanted, sums.text)}) == 2:
            return date, found
    raise NotFoundError(f"No recent dump of {wiki} has both its page and its langlinks file.")


def _fetch(http: httpx2.Client, url: str, target: Path, sha1: str, report: Report) -> None:
    if target.exists():
        return
    (partial := target.with_name(f"{target.name}.part")).touch()
    for pause_s in (*PAUSES_S, None):
        try:
            _fetch_rest(http, url, partial, lambda done, size: report(target.name, done, size))
            break
        except httpx2.TransportError:
            if pause_s is None:
                raise
            time.sleep(pause_s)
    with partial.open("rb") as file:
        if hashlib.file_digest(file, "sha1").hexdigest() != sha1:
            partial.unlink()
            raise BadInputError(f"{target.name} does not match its checksum. Run this again.")
    partial.rename(target)


def _fetch_rest(
    http: httpx2.Client, url: str, partial: Path, report: Callable[[int, int], None]
) -> None:
    with http.stream("GET", url, headers={"Range": f"bytes={partial.stat().st_size}-"}) as reply:
        if reply.status_code == httpx2.codes.RANGE_NOT_SATISFIABLE:
            return
        is_rest = reply.raise_for_status().status_code == httpx2.codes.PARTIAL_CONTENT
        with partial.open("ab" if is_rest else "wb") as file:
            size = file.tell() + int(reply.headers.get("content-length", 0))
            for chunk in reply.iter_raw():
                file.write(chunk)
                report(file.tell(), size)
