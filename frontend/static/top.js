// The bar at the top of every page: completion in the search box, new alerts, the theme.
import { api } from "./api.js";
import "./forms.js";

const ALERTS_EVERY_MS = 5000;
const box = document.querySelector(".search-box input");
const list = document.getElementById("completions");

function offer(queries) {
  list.replaceChildren(
    ...queries.map((query) => {
      const entry = document.createElement("li");
      const button = Object.assign(document.createElement("button"), { type: "button", textContent: query, dir: "auto" });
      entry.append(button);
      return entry;
    }),
  );
  list.hidden = !queries.length;
}

box.addEventListener("input", async () => {
  const q = box.value;
  const reply = await api("GET", `/search/completions?${new URLSearchParams({ q })}`).catch(() => null);
  if (q === box.value) offer(reply?.results.filter((each) => each !== q) ?? []);
});

list.addEventListener("click", ({ target }) => {
  box.value = target.textContent;
  box.form.requestSubmit();
});

box.form.addEventListener("keydown", (event) => {
  const stops = [box, ...list.querySelectorAll("button")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") offer([]);
  if (!step) return;
  event.preventDefault();
  stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
});

document.addEventListener("pointerdown", ({ target }) => box.form.contains(target) || offer([]));

async function showUnread() {
  const inbox = document.hidden ? null : await api("GET", "/alerts?limit=0").catch(() => null);
  if (inbox) document.querySelector(".top [href='/inbox']").dataset.count = inbox.unread || "";
}
showUnread();
setInterval(showUnread, ALERTS_EVERY_MS);

document.getElementById("theme").addEventListener("change", ({ target }) => {
  document.documentElement.dataset.theme = target.value;
  document.cookie = `theme=${target.value}; path=/; max-age=${400 * 86400}; samesite=lax`;
});
