import { api, showError } from "./api.js";
import { fetchPage, morph, refreshWhileBusy } from "./live.js";
import { playFrom, showFirstMatch } from "./transcript.js";

const byId = (id) => document.getElementById(id);
const path = `/items/${document.querySelector("main").dataset.id}`;

function openAtLinkedTime() {
  const seconds = parseFloat(new URLSearchParams(location.search).get("t"));
  if (Number.isFinite(seconds) && seconds >= 0) playFrom(seconds * 1000);
  else showFirstMatch();
}

async function refresh() {
  const progress = (await fetchPage(`${path}/progress`)).getElementById("progress");
  const hasFinished = !progress.hasAttribute("data-busy");
  if (hasFinished || progress.dataset.revision !== byId("progress").dataset.revision) {
    const page = await fetchPage(location.href);
    for (const id of ["heading", "details", "transcript"]) morph(byId(id), page.getElementById(id));
    if (!byId("player") && page.getElementById("player")) {
      byId("screen").innerHTML = page.getElementById("screen").innerHTML;
      openAtLinkedTime();
    }
  }
  morph(byId("progress"), progress);
}

async function attempt(work) {
  showError(byId("failure"), null);
  await work().catch((error) => showError(byId("failure"), error.message));
}

document.addEventListener("click", ({ target }) => {
  const action = target.closest("[data-action]")?.dataset.action;
  if (action === "delete") byId("confirm-delete").showModal();
  else if (action) attempt(() => api("POST", `${path}/${action}`).then(refresh));
});

byId("confirm-delete").addEventListener("submit", ({ submitter }) => {
  if (submitter.value === "delete") attempt(() => api("DELETE", path).then(() => location.assign("/")));
});

document.addEventListener(
  "error",
  ({ target }) => {
    if (target.id !== "player") return;
    showError(byId("failure"), `This browser can't play the recording. ${target.error.message}`);
  },
  { capture: true },
);

openAtLinkedTime();
refreshWhileBusy(refresh);
