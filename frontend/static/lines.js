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
  const timed = line.querySelector("[data-words]");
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

/** The server counts in code points. A match's mark may cover part of a word, or several words. */
function splitIntoWords(paragraph) {
  const letters = [...paragraph.childNodes].flatMap((node) => [...node.textContent].map((text) => ({ text, isMarked: node.localName === "mark" })));
  const nodes = (from, to) => {
    const runs = [];
    for (const { text, isMarked } of letters.slice(from, to)) {
      if (runs.at(-1)?.isMarked === isMarked) runs.at(-1).text += text;
      else runs.push({ text, isMarked });
    }
    return runs.map(({ text, isMarked }) => (isMarked ? element("mark", { textContent: text }) : text));
  };
  paragraph.replaceChildren();
  let position = 0;
  for (const [start, end, ms, isDoubtful] of paragraph.dataset.words.split(" ").map((word) => word.split(",").map(Number))) {
    const word = element("span", isDoubtful ? { className: "doubtful", title: "The recogniser was unsure of this" } : {});
    word.dataset.t = ms;
    word.append(...nodes(start, end));
    paragraph.append(...nodes(position, start), word);
    position = end;
  }
  paragraph.append(...nodes(position));
}
