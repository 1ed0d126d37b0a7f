// Notes, clips and cuts. Each starts from the selected lines, or else from one line.
import { api, byId } from "./api.js";
import { chosenCollection } from "./collecting.js";
import { clockText, onSubmit, open, showAfresh, tell, valuesOf } from "./forms.js";
import { itemId } from "./player.js";

let offered = { lines: [], place: "" };

export function chosenLines(fallback) {
  const selection = getSelection();
  const isInLines = !selection.isCollapsed && byId("lines").contains(selection.anchorNode);
  const selected = isInLines ? [...byId("lines").querySelectorAll(".line")].filter((line) => selection.containsNode(line.querySelector(".original"), true) || line.contains(selection.anchorNode)) : [];
  return selected.length ? selected : [fallback].filter(Boolean);
}

export function spanOf(lines) {
  return { start: Number(lines[0].dataset.start), end: Math.max(...lines.map((line) => Number(line.dataset.end))) };
}

export function openAt(dialogId, lines) {
  open(byId(dialogId));
  const form = byId(dialogId).querySelector("form");
  const { start, end, page } = form.elements;
  if (page) page.value = lines[0]?.dataset.page ?? "";
  else if (lines.length) {
    const span = spanOf(lines);
    [start.value, end.value] = [Math.floor(span.start / 100), Math.ceil(span.end / 100)].map((tenths) => clockText(tenths / 10));
  }
  offered = { lines, place: JSON.stringify(placeIn(form)) };
}

function placeIn(form) {
  const { start, end, page } = valuesOf(form);
  return { start, end, page: page || null };
}

export async function forget(note) {
  if (!confirm("Delete this note?")) return;
  await api("DELETE", `/items/${itemId}/notes/${note.id.slice(1)}`);
  showAfresh();
}

onSubmit("note", async (form) => {
  await api("POST", `/items/${itemId}/notes`, { ...placeIn(form), text: form.elements.text.value });
  showAfresh();
});

onSubmit("clip", async (form) => {
  const place = placeIn(form);
  const { id, name } = await chosenCollection(form);
  const segment_ids = JSON.stringify(place) === offered.place ? offered.lines.map((line) => Number(line.id.slice(1))) : [];
  await api("POST", `/collections/${id}/clips`, { item_id: itemId, ...place, segment_ids, comment: form.elements.comment.value });
  tell(`Added to ${name}.`);
  showAfresh();
});

onSubmit("cut", async (form) => {
  const { start, end } = placeIn(form);
  if (!(end > start)) throw new Error("Give a start, and an end after it.");
  if (end - start > 3600) throw new Error("A clip lasts up to an hour.");
  location.assign(`/api/v1/items/${itemId}/clip?${new URLSearchParams({ start: start ?? 0, end })}`);
});
