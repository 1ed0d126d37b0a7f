"""Four radios at their real speed, one of them watched: delays, errors and memory."""

import time
from bisect import bisect_left
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from app.evaluation.trial import process
from app.evaluation.words import word_errors
from benchmarks.broadcast import Station
from benchmarks.footprint import memory_mb
from benchmarks.intake import sampling
from benchmarks.machine import describe_cpu
from benchmarks.recordings import RATE, SETS, clips_in, read, silence, write
from benchmarks.server import SERVE, Server, eventually, temporary_server
from benchmarks.targets import conclude

WATCHED = "en"
# Common enough to be said many times. The other languages' are found in their English.
ALERTS = {"en": "said OR was", "zh": "company OR market", "ar": "said OR Qatar", "es": "you"}
TARGET_CAPTIONS_S, TARGET_SEARCH_S, MOST_POINTS, MOST_GROWTH = 3, 15, 1.5, 1.15


@dataclass
class Radio:
    """Each of `searchable` and `captioned` is a time, and the second that had been reached."""

    language: str
    file: Path
    text: str
    stream_id: str = ""
    began_at: float = 0
    item_id: str = ""
    item_second: float = 0
    segments: int = 0
    searchable: list[tuple[float, float]] = field(default_factory=list)
    captioned: list[tuple[float, float]] = field(default_factory=list)
    items: list[Any] = field(default_factory=list)
    errors_on_air: float = 0

    def error_percent(self, server: Server, ids: list[str] | None = None) -> float:
        ids = ids or [item["id"] for item in self.items]
        said = " ".join(segment["text"] for each in ids for segment in server.segments(each))
        return word_errors(self.text, said, self.language).percent

    def second(self, at: str) -> float:
        return datetime.fromisoformat(at).timestamp() - self.began_at

    def delays(
        self, seen: list[tuple[float, float]], words: list[tuple[float, float]]
    ) -> list[float]:
        """From each word's end on the air. One that never came counts until the run's end."""
        reached = np.maximum.accumulate([second for _, second in seen]).tolist()
        places = (min(bisect_left(reached, (a + b) / 2), len(seen) - 1) for a, b in words)
        return [seen[n][0] - self.began_at - end for n, (_, end) in zip(places, words, strict=True)]


def programme(corpus: Path, folder: Path, language: str, minutes: float) -> Radio:
    clips, parts, texts = clips_in(corpus, language), [silence(1)], list[str]()
    sounds = [np.concatenate([read(clip.file), silence(0.3)]) for clip in clips]
    while sum(map(len, parts)) < minutes * 60 * RATE:
        parts.append(sounds[len(texts) % len(clips)])
        texts.append(clips[len(texts) % len(clips)].text)
    write(file := folder / f"{language}.wav", [*parts, silence(20)])
    return Radio(language, file, " ".join(texts))


def look(server: Server, radio: Radio, item_id: str) -> None:
    """A sentence counts as searchable once it has its English, and a search finds it.

    It asks no more than it must, as the answers take the same two cores.
    """
    if item_id != radio.item_id:
        radio.item_id, radio.segments = item_id, 0
        radio.item_second = radio.second(server.get(f"/items/{item_id}")["started_at"])
    page = server.get(f"/items/{item_id}/segments", offset=max(0, radio.segments - 3))
    radio.segments = page["total"]
    reached = max((second for _, second in radio.searchable), default=0)
    for segment in page["results"][::-1]:
        if (end := radio.item_second + segment["end"]) <= reached:
            return
        phrase = "".join(c for c in segment["english"] or segment["text"] if c not in '"\\')
        if segment["english"] or radio.language == "en":
            asked = {"q": f'source:{radio.language} "{phrase}"', "moments": 1000}
            hits = [h for h in server.get("/search", **asked)["results"] if h["item_id"] == item_id]
            if any((m["start"] or 0) >= segment["start"] - 0.1 for h in hits for m in h["moments"]):
                radio.searchable.append((time.time(), end))
                return


def watch(server: Server, radio: Radio) -> float:
    for each in server.get(f"/streams/{radio.stream_id}/captions")["captions"][-1:]:
        if each["kind"] != "gap":
            reached = radio.second(each["at"]) + each["end"] - each["start"]
            radio.captioned.append((time.time(), reached))
    return 0


def p95(delays: list[float]) -> float:
    return float(np.percentile(delays, 95))


def main(
    corpus: Path,
    minutes: float = 20,
    full_stack: bool = False,
    alone: Annotated[bool, typer.Option(help="Only the watched radio")] = False,
) -> None:
    stack, targets = SERVE["full" if full_stack else "embedded"], dict[str, bool]()
    with (
        temporary_server(stack, allow_private_urls="true") as server,
        Station(server.folder) as station,
    ):
        languages = [WATCHED] if alone else SETS
        radios = [programme(corpus, server.folder, language, minutes) for language in languages]
        for profile in ("balanced", "fast"):
            process(server.connection(), clips_in(corpus, "es")[0].file, profile=profile)
        for radio in radios:
            name, station.programmes[radio.language] = radio.language, [radio.file]
            server.api.post("/searches", params={"q": f"source:{name} ({ALERTS[name]})"})
            described = {"url": f"{station.url}/{name}", "name": name, "language": name}
            radio.stream_id = server.api.post("/streams", json=described).json()["id"]
            radio.began_at = eventually(lambda n=name: station.began_at.get(n))  # type: ignore[misc]
        watched, memory = next(each for each in radios if each.language == WATCHED), []
        with sampling(lambda n: 0 if n % 3 else watch(server, watched)):
            while time.time() < radios[-1].began_at + minutes * 60 + 25:
                growing = {
                    each["id"]: each["item_id"] for each in server.get("/streams")["results"]
                }
                for radio in radios * 4:
                    if item_id := growing[radio.stream_id]:
                        look(server, radio, item_id)
                    time.sleep(0.2)
                memory.append(memory_mb(server))
        for radio in radios:
            radio.searchable.append((time.time(), 0))
        eventually(lambda: all(each["lag"] < 1 for each in server.get("/streams")["results"]))
        items = sorted(server.get("/items")["results"], key=lambda item: item["started_at"])
        print(describe_cpu())
        for radio in radios:
            radio.items = [item for item in items if item["stream_id"] == radio.stream_id]
            radio.errors_on_air = radio.error_percent(server)
            targets |= judge_delays(server, radio)
        starts = {
            item["id"]: datetime.fromisoformat(item["started_at"]).timestamp() for item in items
        }
        alerts = [
            datetime.fromisoformat(each["raised_at"]).timestamp()
            - starts[each["item_id"]]
            - each["start"]
            for each in server.get("/alerts", limit=1000)["results"]
        ]
        early, late = (float(np.median(part)) for part in np.array_split(memory, 4)[1::2])
        print(f"{len(alerts)} alerts: median {np.median(alerts):.1f} s, p95 {p95(alerts):.1f} s")
        print(f"Memory: {early:.0f} MB in the second quarter, {late:.0f} MB in the last")
        for radio in radios:
            targets |= judge_errors(server, radio)
    conclude(
        targets | {"alerts": p95(alerts) <= TARGET_SEARCH_S, "memory": late <= MOST_GROWTH * early}
    )


def judge_delays(server: Server, radio: Radio) -> dict[str, bool]:
    words = []
    for item in radio.items:
        shift, segments = radio.second(item["started_at"]), server.segments(item["id"])
        words += [(shift + w["start"], shift + w["end"]) for s in segments for w in s["words"]]
    delays, name = radio.delays(radio.searchable, words), radio.language
    first, last = (p95(list(half)) for half in np.array_split(delays, 2))
    print(f"{name}: searchable in {np.median(delays):.1f} s, p95 {p95(delays):.1f} s", end=" ")
    print(f"({first:.1f} s, then {last:.1f} s); {radio.errors_on_air:.2f}% errors")
    met = {f"{name} searchable": p95(delays) <= TARGET_SEARCH_S}
    if radio.captioned:
        delays = radio.delays(radio.captioned, words)
        print(f"{name}: captioned in {np.median(delays):.1f} s, p95 {p95(delays):.1f} s")
        met["captions"] = p95(delays) <= TARGET_CAPTIONS_S
    return met


def judge_errors(server: Server, radio: Radio) -> dict[str, bool]:
    """As the broadcast ends, and again once its items have closed."""
    on_air, name = radio.errors_on_air, radio.language
    server.api.patch(f"/streams/{radio.stream_id}", json={"enabled": False})
    for item_id in (item["id"] for item in radio.items):
        eventually(lambda i=item_id: server.get(f"/items/{i}")["playback_url"])  # type: ignore[misc]
        server.through(item_id, "transcribe")
    server.through(file_id := server.upload(radio.file, language=name), "transcribe")
    closed, file = radio.error_percent(server), radio.error_percent(server, [file_id])
    print(f"{name}: errors {on_air:.2f}% on the air, {closed:.2f}% closed, {file:.2f}% as a file")
    return {
        f"{name} errors on the air": on_air <= file + MOST_POINTS,
        f"{name} errors": closed <= file + MOST_POINTS,
    }


if __name__ == "__main__":
    typer.run(main)
