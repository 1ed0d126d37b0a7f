// The player's own controls: speed, captions, the loop, the timeline and links to a second.
import { byId, element, showError } from "./api.js";
import { tell } from "./forms.js";

export const itemId = document.querySelector("main").dataset.id;
export const player = () => byId("player");
// The player rounds the time that it is given.
const SLACK_MS = 20;
// A sentence's last word is often timed a little short.
const LOOP_TAIL_MS = 250;
export const nowMs = () => (player()?.currentTime ?? 0) * 1000 + SLACK_MS;
let loop = null;

/** Media events don't bubble, and the player may only appear later. */
export const onPlayer = (name, listener) => document.addEventListener(name, (event) => event.target === player() && listener(event), { capture: true });

export function playFrom(ms) {
  document.dispatchEvent(new CustomEvent("jumped", { detail: ms + SLACK_MS }));
  if (loop && (ms < loop.start || ms > loop.end)) setLoop(null);
  if (!player()) return;
  if (!player().readyState) {
    player().onloadedmetadata = () => playFrom(ms);
    return;
  }
  player().currentTime = ms / 1000;
  // A browser may refuse to start by itself; the player then waits at the right second.
  player().play().catch(() => {});
}

export const togglePlay = () => (player()?.paused ? player().play() : player()?.pause());
export const skip = (seconds) => player() && (player().currentTime += seconds);
export const isLooping = () => Boolean(loop);

export function setLoop(span) {
  loop = span;
  byId("loop").ariaPressed = String(Boolean(span));
  if (span) playFrom(span.start);
}

/** Moves a select on by some options, as a key does. */
export function step(select, by, wraps) {
  const wanted = select.selectedIndex + by;
  select.selectedIndex = wraps ? wanted % select.length : Math.max(0, Math.min(select.length - 1, wanted));
  select.dispatchEvent(new Event("change"));
}

/** Also after a correction, so that the captions have it. */
export function showCaptions() {
  const side = byId("captions")?.value;
  if (!player()) return;
  player().querySelector("track")?.remove();
  byId("caption").textContent = "";
  // A sound player has no picture to draw them on.
  byId("caption").hidden = !side || player().localName === "video";
  if (!side) return;
  const track = element("track", { kind: "captions", src: `/api/v1/items/${itemId}/captions?text=${side}` });
  track.addEventListener("cuechange", () => (byId("caption").textContent = [...track.track.activeCues].map((cue) => cue.getCueAsHTML().textContent).join("\n")));
  player().append(track);
  track.track.mode = "showing";
}

export async function copyLink() {
  const link = `${location.origin}/items/${itemId}?t=${Math.floor(nowMs() / 100) / 10}`;
  // The clipboard is closed to a page that isn't on HTTPS or localhost.
  const isCopied = await navigator.clipboard?.writeText(link).then(() => true, () => false);
  if (isCopied) tell("The link to this second is copied.");
  else prompt("A link to this second", link);
}

function keepLooping() {
  if (loop && (player().ended || nowMs() > loop.end + LOOP_TAIL_MS)) playFrom(loop.start);
}

export const movePlayhead = () => byId("playhead")?.setAttribute("transform", `translate(${player()?.currentTime ?? 0})`);

byId("speed")?.addEventListener("change", ({ target }) => player() && (player().playbackRate = Number(target.value)));
byId("captions")?.addEventListener("change", showCaptions);
onPlayer("ratechange", () => (byId("speed").value = player().playbackRate));
onPlayer("timeupdate", movePlayhead);
onPlayer("timeupdate", keepLooping);
onPlayer("ended", keepLooping);
onPlayer("error", () => showError(byId("failure"), `This browser can't play the recording. ${player().error.message}`));

document.addEventListener("click", ({ target, clientX }) => {
  const [seek, timeline] = [target.closest("[data-seek]"), target.closest("#timeline")];
  if (seek) playFrom(Number(seek.dataset.seek));
  if (!timeline) return;
  const { left, width } = timeline.getBoundingClientRect();
  playFrom((Math.max(0, clientX - left) / width) * timeline.dataset.duration);
});
