// Ties the transcript to the player: it follows playback, and a click seeks.

const READER_IN_CHARGE_MS = 4000;
// The player rounds the time that it is given.
const SLACK_MS = 20;

const list = document.getElementById("lines");
const player = () => document.getElementById("player");
const nowMs = () => (player()?.currentTime ?? 0) * 1000 + SLACK_MS;
let scrolledByHandAt = -Infinity;
let steppedTo = null;

export function playFrom(ms) {
  scrolledByHandAt = -Infinity;
  highlight(ms + SLACK_MS);
  if (!player()) return;
  if (!player().readyState) {
    player().onloadedmetadata = () => playFrom(ms);
    return;
  }
  player().currentTime = ms / 1000;
  // A browser may refuse to start by itself; the player then waits at the right second.
  player().play().catch(() => {});
}

export function showLinkedLine() {
  const page = document.getElementById(`page-${new URLSearchParams(location.search).get("page")}`);
  const line = document.getElementById(location.hash.slice(1)) ?? page ?? list.querySelector("[data-match]");
  if (line) reveal(line);
}

function lineAt(ms) {
  const lines = list.getElementsByClassName("followed");
  let [low, high] = [0, lines.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (Number(lines[middle].dataset.start) <= ms) low = middle + 1;
    else high = middle;
  }
  return lines[low - 1];
}

function highlight(ms) {
  const line = lineAt(ms);
  const words = line && ms <= Number(line.dataset.end) ? [...line.querySelectorAll("[data-t]")] : [];
  const word = words.findLast((each) => Number(each.dataset.t) <= ms);
  const isNewLine = line && !line.classList.contains("current");
  for (const element of [...list.getElementsByClassName("current")]) {
    if (element !== line && element !== word) element.classList.remove("current");
  }
  line?.classList.add("current");
  word?.classList.add("current");
  if (isNewLine && performance.now() - scrolledByHandAt > READER_IN_CHARGE_MS) reveal(line);
}

/** Lines out of view have guessed heights, so a long jump needs a second look once it has landed. */
function reveal(line, corrections = 3) {
  const top = line.offsetTop - list.scrollTop;
  if (top >= 0 && top + line.offsetHeight <= list.clientHeight * 0.9) return;
  list.scrollTop = line.offsetTop - list.clientHeight / 3;
  if (corrections) requestAnimationFrame(() => reveal(line, corrections - 1));
}

function stepToMatch(direction) {
  const lines = [...list.querySelectorAll("[data-match]")];
  if (!player()) {
    steppedTo = ((steppedTo ?? (direction > 0 ? -1 : 0)) + direction) % lines.length;
    list.querySelector(".current")?.classList.remove("current");
    lines.at(steppedTo).classList.add("current");
    reveal(lines.at(steppedTo));
    return;
  }
  const times = lines.map((line) => Number(line.dataset.match));
  // Going back skips the match that has just begun to play.
  const next = direction > 0 ? times.find((t) => t > nowMs()) : times.findLast((t) => t < nowMs() - 1500);
  playFrom(next ?? times.at(direction > 0 ? 0 : -1));
}

document.getElementById("transcript").addEventListener("click", ({ target }) => {
  const step = target.closest("[data-step]");
  const line = target.closest("[data-start]");
  if (step) stepToMatch(Number(step.dataset.step));
  else if (line && !target.closest("a") && getSelection().isCollapsed) {
    playFrom(Number(target.closest("[data-t]")?.dataset.t ?? line.dataset.start));
  }
});

for (const name of ["wheel", "touchmove", "pointerdown"]) {
  list.addEventListener(name, () => (scrolledByHandAt = performance.now()), { passive: true });
}

// Media events don't bubble, and the player may only appear later.
document.addEventListener("timeupdate", () => highlight(nowMs()), { capture: true });
