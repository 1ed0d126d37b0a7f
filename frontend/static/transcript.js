// Ties the transcript to the player: it follows playback, and a click seeks.
import { byId } from "./api.js";
import { furnish } from "./lines.js";
import { nowMs, onPlayer, playFrom, player } from "./player.js";

const READER_IN_CHARGE_MS = 4000;
const list = byId("lines");
let scrolledByHandAt = -Infinity;
let steppedTo = null;
let current = [];

export function showLinkedLine() {
  const page = byId(`page-${new URLSearchParams(location.search).get("page")}`);
  const line = byId(location.hash.slice(1)) ?? page ?? list.querySelector("[data-match]");
  if (line) reveal(line);
}

export const currentLine = () => current[0] ?? list.querySelector(".line:target") ?? list.querySelector(".line");

export function followPlayer() {
  if (player()?.currentTime) highlight(nowMs());
}

function placeAt(ms) {
  const lines = list.getElementsByClassName("followed");
  let [low, high] = [0, lines.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (Number(lines[middle].dataset.start) <= ms) low = middle + 1;
    else high = middle;
  }
  return [lines, low - 1];
}

function markCurrent(...marked) {
  for (const old of current) if (!marked.includes(old)) old.classList.remove("current");
  current = marked.filter(Boolean);
  for (const each of current) each.classList.add("current");
}

function highlight(ms) {
  const [lines, place] = placeAt(ms);
  const line = lines[place];
  if (line) furnish(line);
  const words = line && ms <= Number(line.dataset.end) ? [...line.querySelectorAll("[data-t]")] : [];
  const isNewLine = line && line !== current[0];
  markCurrent(line, words.findLast((each) => Number(each.dataset.t) <= ms));
  const isBusyElsewhere = performance.now() - scrolledByHandAt < READER_IN_CHARGE_MS || list.querySelector(".editing");
  if (isNewLine && !isBusyElsewhere) reveal(line);
}

/** Lines out of view have guessed heights, so a long jump needs a second look once it has landed. */
function reveal(line, corrections = 4) {
  const top = line.getBoundingClientRect().top - list.getBoundingClientRect().top;
  if (top < 0 || top + line.offsetHeight > list.clientHeight * 0.9) list.scrollTop += top - list.clientHeight / 3;
  if (corrections) requestAnimationFrame(() => reveal(line, corrections - 1));
}

export function stepToSentence(direction) {
  const [lines, place] = placeAt(nowMs());
  const line = lines[Math.max(0, place + direction)];
  if (line) playFrom(Number(line.dataset.start));
}

export function stepToMatch(direction) {
  const lines = [...list.querySelectorAll("[data-match]")];
  if (!lines.length) return;
  if (!player()) {
    steppedTo = ((steppedTo ?? (direction > 0 ? -1 : 0)) + direction) % lines.length;
    markCurrent(lines.at(steppedTo));
    reveal(lines.at(steppedTo));
    return;
  }
  const times = lines.map((line) => Number(line.dataset.match));
  // Going back skips the match that has just begun to play.
  const next = direction > 0 ? times.find((t) => t > nowMs()) : times.findLast((t) => t < nowMs() - 1500);
  playFrom(next ?? times.at(direction > 0 ? 0 : -1));
}

list.addEventListener("click", ({ target }) => {
  const line = target.closest(".line");
  if (!line || target.closest("a, .line-tools, .editor") || !getSelection().isCollapsed) return;
  if (line.dataset.start) playFrom(Number(target.closest("[data-t]")?.dataset.t ?? line.dataset.start));
  else markCurrent(line);
});

for (const name of ["wheel", "touchmove", "pointerdown"]) {
  list.addEventListener(name, () => (scrolledByHandAt = performance.now()), { passive: true });
}

document.addEventListener("jumped", ({ detail }) => {
  scrolledByHandAt = -Infinity;
  highlight(detail);
});
onPlayer("timeupdate", () => highlight(nowMs()));
