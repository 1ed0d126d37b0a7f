// A stream's page: its player at the live edge, and its rolling captions.
import { api, byId, element, showError } from "./api.js";
import { attempt } from "./forms.js";
import { playGrowing } from "./growing.js";
import { fetchPage, morph } from "./live.js";
import { sendMicrophone } from "./microphone.js";

const POLL_MS = 300;
// The newest seconds are not yet in a piece that can be played.
const BEHIND_EDGE_S = 5;
const NOTABLE_LAG_S = 20;
const LABELS = { gist: "Rough gist", machine: "Machine translation" };
const { id, microphone } = document.querySelector("main").dataset;
let shown = "";
let playingId = null;

function row({ item_id, start, end, at, kind, language, text, english, english_kind }) {
  const time = element("a", { href: `/items/${item_id}?t=${start}`, textContent: at.slice(11, 19), title: "UTC" });
  const said = kind === "gap" ? `Nothing was received for ${Math.ceil(end - start)} s.` : text;
  const line = element("div", { className: `caption ${kind}`, ariaHidden: kind === "partial" ? "true" : null });
  if (kind === "partial") time.tabIndex = -1;
  line.append(time, element("p", { textContent: said, dir: "auto", lang: language ?? "" }));
  if (english) {
    line.append(element("p", { className: "english", textContent: `${english} ` }));
    if (LABELS[english_kind]) line.lastChild.append(element("span", { className: `label ${english_kind}`, textContent: LABELS[english_kind] }));
  }
  return line;
}

function showCaptions(captions) {
  const list = byId("captions");
  const isAtEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 60;
  const fresh = list.cloneNode();
  fresh.append(...captions.map(row));
  morph(list, fresh);
  if (isAtEnd) list.scrollTop = list.scrollHeight;
}

/** At an hour's end, the old item plays out before the new one takes over. */
async function follow(itemId) {
  const old = byId("player");
  if (!itemId || itemId === playingId || microphone !== undefined) return;
  if (old && !old.paused && !old.ended && old.readyState >= old.HAVE_FUTURE_DATA) return;
  const { kind, duration } = await api("GET", `/items/${itemId}`);
  const player = old?.localName === kind ? old : element(kind, { id: "player", controls: true, playsInline: true });
  const goesOn = !old || !old.paused || old.ended;
  byId("screen").replaceChildren(player);
  playingId = itemId;
  playGrowing(player, itemId, old && goesOn && duration < 30 ? 0 : Math.max(0, duration - BEHIND_EDGE_S));
  // A browser may refuse to start by itself; the player then waits.
  if (goesOn) player.play().catch(() => {});
}

async function refresh() {
  const { stream, captions } = await api("GET", `/streams/${id}/captions`);
  showCaptions(captions);
  showError(byId("trouble"), stream.error);
  byId("lag").textContent = stream.lag > NOTABLE_LAG_S ? `The transcript is ${Math.round(stream.lag)} s behind. Nothing is lost.` : "";
  await follow(stream.item_id);
  if (shown === (shown = `${stream.status} ${stream.item_id}`)) return;
  const page = await fetchPage(location.href);
  for (const part of ["state", "hours"]) morph(byId(part), page.getElementById(part));
}

if (microphone !== undefined) attempt(() => sendMicrophone(id, byId("stop")));
for (;;) {
  if (!document.hidden) await refresh().catch((error) => showError(byId("trouble"), error.message));
  else if (playingId) await api("GET", `/streams/${id}`).then(({ item_id }) => follow(item_id), () => {});
  await new Promise((resolve) => setTimeout(resolve, document.hidden ? 2000 : POLL_MS));
}
