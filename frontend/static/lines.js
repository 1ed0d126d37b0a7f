// Gives the lines in view their clickable words and their buttons. Six hours have too many for all.
import { byId, element } from "./api.js";

const mayEdit = "mayEdit" in document.querySelector("main").dataset;
const observer = new IntersectionObserver(
  (entries) => entries.forEach(({ target, isIntersecting }) => isIntersecting && target.querySelectorAll(".line").forEach(furnish)),
  { root: byId("lines"), rootMargin: "100% 0px" },
);

export function watchLines() {
  observer.disconnect();
  for (const block of byId("lines").children) observer.observe(block);
}

export function furnish(line) {
  if (line.querySelector(".line-tools")) return;
  const timed = line.querySelector("[data-words], [data-names]");
  if (timed) splitIntoWords(timed);
  const isNote = line.classList.contains("note");
  const acts = { edit: "Edit", ...(isNote ? { forget: "Delete" } : { note: "Note" }), clip: "Quote" };
  const tools = element("span", { className: "line-tools" });
  for (const [act, textContent] of mayEdit ? Object.entries(acts) : []) {
    tools.appendChild(element("button", { textContent })).dataset.act = act;
  }
  tools.append(element("a", { href: `/search?like=${line.id.slice(1)}`, textContent: "More like this" }));
  line.append(tools);
}

/** The server counts in code points. A match or a name may cover part of a word, or several words. */
function splitIntoWords(paragraph) {
  const label = paragraph.querySelector(".label");
  const own = [...paragraph.childNodes].filter((node) => node !== label);
  const letters = own.flatMap((node) => [...node.textContent].map((text) => ({ text, isMarked: node.localName === "mark" })));
  const lead = label ? [label, letters.shift().text] : [];
  for (const [start, end, name] of JSON.parse(paragraph.dataset.names ?? "[]")) {
    for (const letter of letters.slice(start, end)) letter.name = name;
  }
  const nodes = (from, to) => {
    const runs = [];
    for (const letter of letters.slice(from, to)) {
      if (runs.at(-1)?.isMarked === letter.isMarked && runs.at(-1).name === letter.name) runs.at(-1).text += letter.text;
      else runs.push({ ...letter });
    }
    return runs.map(({ text, isMarked, name }) => {
      const known = name ? { className: "known", title: name } : {};
      return isMarked || name ? element(isMarked ? "mark" : "span", { textContent: text, ...known }) : text;
    });
  };
  paragraph.replaceChildren(...lead);
  let position = 0;
  for (const [start, end, ms, isDoubtful] of paragraph.dataset.words?.split(" ").map((word) => word.split(",").map(Number)) ?? []) {
    const word = element("span", isDoubtful ? { className: "doubtful", title: "The recogniser was unsure of this" } : {});
    word.dataset.t = ms;
    word.append(...nodes(start, end));
    paragraph.append(...nodes(position, start), word);
    position = end;
  }
  paragraph.append(...nodes(position));
}
