import { UNREACHABLE, api, explain, showError } from "./api.js";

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

  // fetch() can't report an upload's progress.
  send() {
    const request = (this.request = new XMLHttpRequest());
    request.open("POST", "/api/v1/drafts");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => {
      this.part("progress").value = loaded / total;
      const percent = Math.floor((100 * loaded) / total);
      this.part(".state").textContent = percent < 100 ? `${percent}%` : "Reading the file";
    };
    request.onload = () => {
      if (request.status === 201) this.show(request.response);
      else this.refuse(explain(request.status, request.response));
    };
    request.onerror = () => this.refuse(`The upload broke off. If this is a folder, drop the files in it. ${UNREACHABLE}`);
    const body = new FormData();
    body.append("file", this.file);
    request.send(body);
    this.enter("sending", "0%");
  }

  refuse(message) {
    showError(this.part(".error"), message);
    this.enter("refused", "Not uploaded");
  }

  show(draft) {
    this.draft = draft;
    for (const [name, fact] of Object.entries(draft.facts)) {
      this.part(".facts").append(element("dt", name), element("dd", fact));
    }
    this.form.elements.title.value = draft.title;
    this.form.elements.recorded.value = draft.recorded?.replace("T", " ") ?? "";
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
    this.request?.abort();
    // A draft that can't be discarded now expires by itself.
    if (this.phase === "draft") api("DELETE", `/drafts/${this.draft.id}`).catch(() => {});
    this.form.remove();
    cards.delete(this);
    advance();
  }
}

const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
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
