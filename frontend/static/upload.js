import { api, element, showError } from "./api.js";
import { ResumableUpload } from "./tus.js";

const AT_ONCE = 2;
const picker = document.getElementById("files");
const submitAll = document.getElementById("submit-all");
const cards = new Set();

/** One file on its way from the disk, through a draft, into the library. */
class Card {
  constructor(filename) {
    this.form = document.getElementById("draft").content.firstElementChild.cloneNode(true);
    this.part("h2").textContent = filename;
    this.part(".remove").addEventListener("click", () => this.remove());
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.submit().then(leaveIfDone);
    });
    document.getElementById("drafts").append(this.form);
    cards.add(this);
  }

  part(selector) {
    return this.form.querySelector(selector);
  }

  enter(phase, caption) {
    this.phase = phase;
    this.part(".state").textContent = caption;
    this.part("progress").hidden = !["waiting", "sending"].includes(phase);
    this.part(".body").hidden = !["draft", "submitting"].includes(phase);
    this.part(".primary").disabled = phase !== "draft";
    advance();
  }

  queue(file) {
    this.file = file;
    if (file.size > Number(picker.dataset.maxSize)) this.refuse(picker.dataset.tooLarge);
    else this.enter("waiting", "Waiting");
  }

  send() {
    this.upload = new ResumableUpload(this.file, (share, isDown) => {
      this.part("progress").value = share;
      const sent = share < 1 ? `${Math.floor(100 * share)}%` : "Reading the file";
      this.part(".state").textContent = isDown ? `No connection: it will go on from ${Math.floor(100 * share)}%` : sent;
    });
    this.upload.send().then((draft) => this.show(draft), (error) => this.refuse(error.message));
    this.enter("sending", "0%");
  }

  refuse(message) {
    showError(this.part(".error"), message);
    this.enter("refused", "Not uploaded");
  }

  show(draft) {
    this.draft = draft;
    for (const [name, fact] of Object.entries(draft.facts)) {
      this.part(".facts").append(element("dt", { textContent: name }), element("dd", { textContent: fact }));
    }
    this.form.elements.title.value = draft.title;
    this.form.elements.recorded.value = draft.recorded?.replace("T", " ") ?? "";
    this.part(".for-speech").hidden = !draft.media.audio;
    this.part(".duplicate").hidden = !draft.duplicate_of;
    this.part(".duplicate a").href = `/items/${draft.duplicate_of}`;
    this.enter("draft", "Uploaded");
  }

  async submit() {
    const details = new FormData(this.form);
    showError(this.part(".error"), null);
    this.enter("submitting", "Adding");
    try {
      const item = await api("POST", `/drafts/${this.draft.id}/submit`, details);
      Object.assign(this.part(".open"), { href: `/items/${item.id}`, hidden: false });
      this.part(".duplicate").hidden = true;
      this.enter("added", "Added");
    } catch (error) {
      showError(this.part(".error"), error.message);
      this.enter("draft", "Uploaded");
    }
  }

  remove() {
    if (this.phase === "sending") this.upload.abandon();
    // A draft that can't be discarded now expires by itself.
    if (this.phase === "draft") api("DELETE", `/drafts/${this.draft.id}`).catch(() => {});
    this.form.remove();
    cards.delete(this);
    advance();
  }
}

const inPhase = (...phases) => [...cards].filter((card) => phases.includes(card.phase));

function advance() {
  submitAll.hidden = inPhase("draft").length < 2;
  if (inPhase("sending").length < AT_ONCE) inPhase("waiting")[0]?.send();
}

function leaveIfDone() {
  const added = inPhase("added");
  if (added.length === cards.size) location.assign(added.length === 1 ? added[0].part(".open").href : "/");
}

function take(files) {
  for (const file of files) new Card(file.name).queue(file);
}

picker.addEventListener("change", () => {
  take(picker.files);
  picker.value = "";
});
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.getElementById("drop").classList.toggle("over", name === "dragover");
    if (name === "drop") take(event.dataTransfer.files);
  });
}
submitAll.addEventListener("click", async () => {
  for (const card of inPhase("draft")) if (card.phase === "draft") await card.submit();
  leaveIfDone();
});
addEventListener("beforeunload", (event) => {
  if (inPhase("waiting", "sending").length) event.preventDefault();
});

for (const draft of (await api("GET", "/drafts")).results) {
  const isShown = [...cards].some((card) => card.draft?.id === draft.id);
  if (!isShown) new Card(draft.filename).show(draft);
}
