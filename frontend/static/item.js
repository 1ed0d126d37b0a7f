import { showError } from "./api.js";
import { attempt } from "./forms.js";
import { fetchPage, morph, refreshWhileBusy } from "./live.js";
import { playFrom, showLinkedLine } from "./transcript.js";

const byId = (id) => document.getElementById(id);
const path = `/items/${document.querySelector("main").dataset.id}`;

function openAtLinkedPlace() {
  const seconds = parseFloat(new URLSearchParams(location.search).get("t"));
  if (Number.isFinite(seconds) && seconds >= 0) playFrom(seconds * 1000);
  else showLinkedLine();
}

async function refreshAll() {
  const page = await fetchPage(location.href);
  for (const { id } of document.querySelectorAll("[data-live], #progress")) morph(byId(id), page.getElementById(id));
  if (!byId("player") && page.getElementById("player")) {
    byId("screen").innerHTML = page.getElementById("screen").innerHTML;
    openAtLinkedPlace();
  }
}

async function refreshProgress() {
  const progress = (await fetchPage(`${path}/progress`)).getElementById("progress");
  const hasFinished = !progress.hasAttribute("data-busy");
  if (hasFinished || progress.dataset.revision !== byId("progress").dataset.revision) await refreshAll();
  else morph(byId("progress"), progress);
}

document.addEventListener("changed", (event) => {
  event.preventDefault();
  attempt(refreshAll);
});

document.addEventListener("click", ({ target, clientX }) => {
  const [seek, timeline] = [target.closest("[data-seek]"), target.closest("#timeline")];
  if (seek) playFrom(Number(seek.dataset.seek));
  if (!timeline) return;
  const { left, width } = timeline.querySelector("svg").getBoundingClientRect();
  playFrom((Math.max(0, clientX - left) / width) * timeline.dataset.duration);
});

document.addEventListener(
  "timeupdate",
  ({ target }) => byId("playhead").setAttribute("transform", `translate(${target.currentTime})`),
  { capture: true },
);

document.addEventListener(
  "error",
  ({ target }) => {
    if (target.id !== "player") return;
    showError(byId("failure"), `This browser can't play the recording. ${target.error.message}`);
  },
  { capture: true },
);

openAtLinkedPlace();
refreshWhileBusy(refreshProgress);
