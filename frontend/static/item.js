// The item's page: its buttons and keys, and keeping it up to date.
import { chosenLines, forget, openAt, spanOf } from "./annotating.js";
import { byId } from "./api.js";
import { edit } from "./editor.js";
import { attempt, open } from "./forms.js";
import { playGrowing } from "./growing.js";
import { watchLines } from "./lines.js";
import { fetchPage, morph, refreshWhileBusy } from "./live.js";
import { copyLink, isLooping, itemId, movePlayhead, playFrom, player, setLoop, showCaptions, skip, step, togglePlay } from "./player.js";
import { currentLine, followPlayer, showLinkedLine, stepToMatch, stepToSentence } from "./transcript.js";

const EDITING = {
  edit: (line) => line && edit(line),
  note: (line) => openAt("note", chosenLines(line)),
  clip: (line) => openAt("clip", chosenLines(line)),
  forget,
};
const PLAYING = {
  play: togglePlay,
  back: () => skip(-5),
  on: () => skip(5),
  before: () => stepToSentence(-1),
  after: () => stepToSentence(1),
  slower: () => step(byId("speed"), -1),
  faster: () => step(byId("speed"), 1),
  captions: () => step(byId("captions"), 1, true),
  loop: (line) => setLoop(isLooping() || !line ? null : spanOf(chosenLines(line))),
  link: copyLink,
  cut: (line) => openAt("cut", chosenLines(line)),
  keys: () => open(byId("shortcuts")),
};
const ACTS = {
  next: () => stepToMatch(1),
  previous: () => stepToMatch(-1),
  search: () => document.querySelector(".search-box input").focus(),
  ...(byId("editor") && EDITING),
  ...(byId("screen") && PLAYING),
};
const KEYS = {
  " ": "play", k: "play", j: "back", l: "on", arrowup: "before", arrowdown: "after", n: "next", p: "previous", "<": "slower",
  ">": "faster", r: "loop", c: "captions", u: "link", e: "edit", m: "note", q: "clip", "/": "search", "?": "keys",
};

document.addEventListener("click", ({ target }) => {
  const act = target.closest("[data-act]")?.dataset.act;
  if (act) attempt(async () => ACTS[act](target.closest(".line") ?? currentLine()));
});

document.addEventListener("keydown", (event) => {
  const { target, key, ctrlKey, altKey, metaKey } = event;
  const isTaken = target.closest("input, textarea, select, dialog, .top") || (key === " " && target.closest("button, summary, #player")) || (key.startsWith("Arrow") && target.closest("#player, .side"));
  const act = ACTS[ctrlKey && key === " " ? "play" : !(isTaken || ctrlKey || altKey || metaKey) && KEYS[key.toLowerCase()]];
  if (!act) return;
  event.preventDefault();
  attempt(async () => act(target.closest(".line") ?? currentLine()));
});

function openAtLinkedPlace() {
  const seconds = parseFloat(new URLSearchParams(location.search).get("t"));
  const isLinked = Number.isFinite(seconds) && seconds >= 0;
  if (player()?.hasAttribute("data-growing")) playGrowing(player(), itemId, isLinked ? seconds : 0);
  if (isLinked) playFrom(seconds * 1000);
  else showLinkedLine();
}

let latestRefresh = 0;

async function refreshAll() {
  const mine = ++latestRefresh;
  const page = await fetchPage(location.href);
  if (mine !== latestRefresh) return;
  // An open dialog keeps the version that it was filled from.
  for (const { id } of document.querySelectorAll("[data-live]:not(:has(dialog[open])), #progress")) {
    // Lines are matched by position, so an editor would end up under another sentence.
    if (!byId(id).querySelector(".editing")) morph(byId(id), page.getElementById(id));
  }
  document.title = page.title;
  if (!player() && page.getElementById("player")) {
    byId("screen").innerHTML = page.getElementById("screen").innerHTML;
    openAtLinkedPlace();
  }
  for (const refresh of [watchLines, followPlayer, movePlayhead, showCaptions]) refresh();
}

async function refreshProgress() {
  const progress = (await fetchPage(`/items/${itemId}/progress`)).getElementById("progress");
  const hasFinished = !progress.hasAttribute("data-busy");
  if (hasFinished || progress.dataset.revision !== byId("progress").dataset.revision) await refreshAll();
  else morph(byId("progress"), progress);
}

document.addEventListener("changed", (event) => {
  event.preventDefault();
  attempt(refreshAll);
});

// A dialog that stayed open through a refusal has missed what changed meanwhile.
byId("live-dialogs")?.addEventListener("close", () => attempt(refreshAll), { capture: true });
byId("export").addEventListener("submit", () => byId("export").close());
addEventListener("beforeunload", (event) => document.querySelector(".editor") && event.preventDefault());

watchLines();
openAtLinkedPlace();
refreshWhileBusy(refreshProgress);
