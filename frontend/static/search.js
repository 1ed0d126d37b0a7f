import { attempt } from "./forms.js";
import { fetchPage } from "./live.js";

const advanced = document.getElementById("advanced");
const bare = (text) => text.replace(/["“”„«»「」＂]/g, " ").trim();
const quoted = (text) => bare(text) && `"${bare(text)}"`;
const wordsIn = (text) => bare(text).split(/\s+/).filter(Boolean).map((word) => (/^(?!AND|OR|NOT)[\p{L}\p{N}]+$/u.test(word) ? word : quoted(word)));
const range = (field, low, high, unit = "") => (low || high) && `${field}:${low && low + unit}..${high && high + unit}`;

function builtQuery() {
  const given = Object.fromEntries(new FormData(advanced));
  const field = given.field && `${given.field}:`;
  const any = wordsIn(given.any).join(" OR ");
  const wanted = [...wordsIn(given.all), quoted(given.phrase), any && `(${any})`].filter(Boolean);
  return [
    bare(given.speaker) && `speaker:${quoted(given.speaker)}`,
    ...wanted.map((part) => field + part),
    ...wordsIn(given.none).map((word) => `-${field}${word}`),
    range("recorded", given.from, given.until),
    range("duration", given.shortest, given.longest, "m"),
  ].filter(Boolean).join(" ");
}

advanced?.addEventListener("input", () => (document.getElementById("built").textContent = builtQuery()));
advanced?.addEventListener("submit", (event) => {
  event.preventDefault();
  const box = document.querySelector(".search-box input");
  box.value = builtQuery();
  box.form.requestSubmit();
});

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.more) return;
  attempt(async () => target.closest(".moments").replaceWith((await fetchPage(target.dataset.more)).querySelector(".moments")));
});
