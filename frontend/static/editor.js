// Corrects a sentence in its place, while the recording plays on.
import { api, byId } from "./api.js";
import { attempt, showAfresh, valuesOf } from "./forms.js";
import { itemId } from "./player.js";

const NEW_SPEAKER = 0;
const item = `/items/${itemId}`;

/** It starts from what the server has now, which may be newer than the page. */
export async function edit(line) {
  if (line.classList.contains("editing")) return line.querySelector("textarea")?.focus();
  line.classList.add("editing");
  const path = `${item}/segments/${line.id.slice(1)}`;
  const [segment, { results: speakers }] = await Promise.all([api("GET", path), api("GET", `${item}/speakers`)]).catch((error) => {
    line.classList.remove("editing");
    throw error;
  });
  const form = byId("editor").content.firstElementChild.cloneNode(true);
  fill(form, segment, speakers);
  line.append(form);
  form.elements.text.focus();

  const close = () => {
    form.remove();
    line.classList.remove("editing");
    byId("lines").focus({ preventScroll: true });
    showAfresh();
  };
  form.querySelector(".drop").addEventListener("click", close);
  form.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (key === "Escape") close();
    if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(() => save(form, path, segment, speakers).then(close), form);
  });
}

function fill(form, segment, speakers) {
  const { text, english, verified, speaker, gender } = form.elements;
  Object.assign(text, { defaultValue: segment.text, lang: segment.language });
  english.defaultValue = segment.english ?? "";
  verified.defaultChecked = Boolean(segment.verified_by);
  const isOwn = (each) => each.number === segment.speaker_number;
  speaker.append(...speakers.map((each) => new Option(each.shown_as, each.number, isOwn(each), isOwn(each))), new Option("Someone else", NEW_SPEAKER));
  const showGender = () => {
    const known = speakers.find((each) => each.number === Number(speaker.value))?.gender ?? "unknown";
    for (const option of gender.options) option.selected = option.defaultSelected = option.value === known;
  };
  speaker.addEventListener("change", showGender);
  showGender();
  // A tick that was there before must not vouch for new wording unless it is put there again.
  for (const field of [text, english]) field.addEventListener("input", () => verified.defaultChecked && (verified.checked = verified.defaultChecked = false));
  if (!segment.speaker_number) for (const field of [speaker, gender]) field.remove();
  if (segment.language === "en" && !segment.english) for (const field of [english, verified]) field.closest("label").remove();
  if (segment.kind === "note") text.previousSibling.textContent = "Note";
}

async function save(form, path, segment, speakers) {
  const { gender, ...changes } = valuesOf(form);
  try {
    Object.assign(segment, await api("PATCH", path, { ...changes, version: segment.version }));
  } catch (error) {
    if (error.status !== 409) throw error;
    const theirs = await api("GET", path);
    if (theirs.version === segment.version) throw error;
    segment.version = theirs.version;
    throw new Error(`${error.message} It now reads: “${theirs.text}”${theirs.english ? `, in English “${theirs.english}”` : ""}. Save again to replace that with yours.`);
  }
  const version = speakers.find((each) => each.number === segment.speaker_number)?.version;
  if (gender) await api("PATCH", `${item}/speakers/${segment.speaker_number}`, { gender, version });
}
