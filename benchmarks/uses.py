"""Times what people do, through REST, the browser and the command line, at two sizes."""

import itertools
import re
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from playwright.sync_api import Page

from benchmarks.server import Server

Uses = dict[str, Callable[[], object]]
Times = dict[str, float]
RUNS = 3
# Less than this is mostly fixed cost and noise.
NOTICEABLE_S = 0.1
NOISE = 1.3


def call(server: Server, method: str, path: str, **request: Any) -> Any:
    return server.api.request(method, path, **request).raise_for_status()


def visit(page: Page, path: str) -> None:
    if not (reply := page.goto(path)) or not reply.ok:
        raise RuntimeError(f"{path} did not open")
    page.evaluate("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


def timed(uses: Uses) -> Times:
    def seconds(use: Callable[[], object]) -> float:
        began = time.perf_counter()
        use()
        return time.perf_counter() - began

    return {
        name: statistics.median(seconds(use) for _ in range(RUNS)) for name, use in uses.items()
    }


def item_uses(server: Server, page: Page, item_id: str) -> Uses:
    path, [first] = (
        f"/items/{item_id}",
        server.get(f"/items/{item_id}/segments", limit=1)["results"],
    )
    word, versions = (
        max(re.findall(r"\w+", first["text"]), key=len),
        itertools.count(first["version"]),
    )
    get = partial(call, server, "GET")

    def correct() -> None:
        change = {"version": (version := next(versions)), "text": f"{first['text']} {version}"}
        call(server, "PATCH", f"{path}/segments/{first['id']}", json=change)

    return {
        "REST: search": partial(get, "/search", params={"q": word}),
        "REST: search by meaning": partial(get, "/search", params={"q": word, "mode": "both"}),
        "REST: every hit as CSV": partial(get, "/search/export", params={"q": word}),
        "REST: names": partial(get, f"{path}/entities"),
        **{
            f"REST: export {format}": partial(get, f"{path}/export?format={format}&text=both")
            for format in ("txt", "json", "docx", *["srt"] * (first["start"] is not None))
        },
        "Browser: the item": partial(visit, page, f"{path}?q={word}"),
        "Browser: search": partial(visit, page, f"/search?q={word}"),
        "Command: search": partial(server.command, "search", word),
        "Command: export": partial(server.command, "export", item_id),
        "REST: a correction": correct,
    }


def stage_times(item: Any) -> Times:
    return {f"Stage: {stage['name']}": stage["seconds"] or 0 for stage in item["stages"]}


def compared(small: Times, large: Times, larger_by: float) -> dict[str, bool]:
    """Prints both, and says of each whether it grew no faster than its input."""
    for name in small:
        print(f"  {name:36} {small[name]:8.3f} s {large[name]:8.3f} s", flush=True)
    return {n: large[n] <= NOISE * larger_by * max(small[n], NOTICEABLE_S) for n in small}
