"""In Chromium: real speech from upload to a played hit, and every awkward container."""

import json
import time
from pathlib import Path

import typer
from playwright.sync_api import Page

from benchmarks.chromium import PLAY_FROM, chromium, signed_in_page
from benchmarks.recordings import clips_in, ffmpeg, join
from benchmarks.server import Server, temporary_server

# An English word, and how the clip that means it begins.
SEARCHES = {"es": ("dolphins", "nadar con"), "zh": ("safe", "中国现在")}
CLIPS = 10
TOLERANCE_S = 0.5


def upload_to_hit(page: Page, server: Server, corpus: Path, language: str) -> bool:
    word, opening = SEARCHES[language]
    clips = clips_in(corpus, language)
    wanted = next(
        clip for clip in clips if clip.text.replace(" ", "").startswith(opening.replace(" ", ""))
    )
    others = [clip for clip in clips if clip != wanted and "中国" not in clip.text][:CLIPS]
    sound, video = server.folder / "sound.wav", server.folder / f"{language}.mp4"
    starts = join(sound, [*others[:7], wanted, *others[7:]], pause_s=1)
    ffmpeg("-f", "lavfi", "-i", "testsrc2=size=640x360", "-i", sound, "-shortest", video)
    page.goto("/upload")
    began = time.perf_counter()
    page.set_input_files("#files", video)
    page.get_by_role("button", name="Add to the library").click()
    page.wait_for_selector("#progress .status.ready", timeout=300_000)
    page.get_by_role("searchbox").fill(word)
    page.get_by_role("searchbox").press("Enter")
    page.locator("a.moment").first.click()
    page.wait_for_function("() => document.getElementById('player')?.played.length")
    played = page.evaluate("player.played.start(0)")
    print(
        f"{language}: '{word}' played from {played:.1f} s, in the clip that runs from "
        f"{starts[7]:.1f} to {starts[8]:.1f} s; {time.perf_counter() - began:.1f} s after choosing "
        f"a video of {page.evaluate('player.duration'):.0f} s"
    )
    return bool(starts[7] - TOLERANCE_S <= played < starts[8])


def container_plays(page: Page, server: Server, folder: Path, line: str) -> bool:
    expected = json.loads(line)
    item = server.finished(server.upload(folder / expected["file"]))
    page.goto(f"/items/{item['id']}")
    middle, video = expected["seconds"] / 2, item["media"]["video"]
    played = page.evaluate(PLAY_FROM, middle)
    checks = {
        "ready": item["status"] == "ready",
        "kind": item["kind"] == expected["kind"],
        "length": abs(played["duration"] - expected["seconds"]) < TOLERANCE_S,
        "seek": abs(played["landed"] - middle) < 0.05,
        "sound": played["heard"] == expected["has_audio"],
        "picture": not video or played["size"][1] == video["height"],
    }
    failed = [name for name, passed in checks.items() if not passed]
    print(f"{expected['file']:32} {'WRONG ' + str(failed) if failed else 'plays and seeks'}")
    return not failed


def main(corpus: Path) -> None:
    folder = corpus / "containers"
    with temporary_server() as server, chromium() as browser:
        page = signed_in_page(browser, server)
        met = [upload_to_hit(page, server, corpus, language) for language in SEARCHES]
        for line in (folder / "manifest.jsonl").read_text().splitlines():
            met.append(container_plays(page, server, folder, line))
    if not all(met):
        raise SystemExit("Target missed")


if __name__ == "__main__":
    typer.run(main)
