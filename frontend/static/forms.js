// A form with data-api="METHOD PATH" calls the REST API. It then goes to data-then (where {id} is
// the reply's), or shows the page afresh; a page that can do that in place cancels "changed".
import { api, byId, element, showError } from "./api.js";

const NEWS_MS = 3000;
let newsTimer;

/** Shows the reason if `work` fails: in the form if there is one, or else at the top of the page. */
export async function attempt(work, form) {
  const inForm = form?.querySelector(".error");
  if (!inForm && form?.closest("dialog")) form.prepend(element("p", { className: "notice bad error", role: "alert" }));
  const failure = form?.querySelector(".error") ?? byId("failure");
  showError(failure, null);
  try {
    await work();
  } catch (error) {
    showError(failure, error.message);
  }
}

export function tell(news) {
  showError(byId("news"), news);
  clearTimeout(newsTimer);
  newsTimer = setTimeout(() => showError(byId("news"), null), NEWS_MS);
}

export function showAfresh() {
  if (document.dispatchEvent(new Event("changed", { cancelable: true }))) location.reload();
}

/** 90, 1:30 and 0:01:30 are all the same. */
export function secondsIn(text) {
  if (!/^\d+(:\d\d?){0,2}([.,]\d*)?$/.test(text.trim())) throw new Error(`Write the time like 1:30, not “${text}”.`);
  return text.replace(",", ".").split(":").reduce((total, part) => total * 60 + Number(part), 0);
}

export function clockText(seconds) {
  const tenths = Math.round(seconds * 10);
  const [hours, minutes] = [Math.floor(tenths / 36000), Math.floor(tenths / 600) % 60];
  const rest = ((tenths % 600) / 10).toFixed(1).padStart(4, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

function isChanged(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  if (field.options) return field.value !== (field.querySelector("[selected]") ?? field.options[0]).value;
  return field.type === "hidden" || field.value !== field.defaultValue;
}

/** With data-only-changed, a field that was left alone isn't sent, so it can't undo a colleague's work. */
export function valuesOf(form, submitter) {
  const values = submitter?.name ? { [submitter.name]: "list" in submitter.dataset ? [submitter.value] : submitter.value } : {};
  for (const field of form.elements) {
    if (!field.name || field.matches("button, :disabled")) continue;
    if ("onlyChanged" in form.dataset && !isChanged(field)) continue;
    const { name, value, checked, type, dataset } = field;
    if (name.startsWith("extra.")) (values.extra ??= {})[name.slice("extra.".length)] = value;
    else if ("list" in dataset) (values[name] ??= []).push(...(type !== "checkbox" || checked ? [value] : []).filter(Boolean));
    else if ("seconds" in dataset) values[name] = value ? secondsIn(value) : null;
    else values[name] = type === "checkbox" ? checked : value;
  }
  return values;
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!form.dataset.api) return;
  event.preventDefault();
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  const [method, path] = form.dataset.api.split(" ");
  if (submitter) submitter.disabled = true;
  form.ariaBusy = "true";
  await attempt(async () => {
    const reply = await api(method, path, form.enctype === "multipart/form-data" ? new FormData(form) : valuesOf(form, submitter));
    const { then, secret, news } = form.dataset;
    if (then) return location.assign(then.replace("{id}", reply?.id));
    form.closest("dialog")?.close();
    form.reset();
    if (secret) showSecret(reply[secret]);
    else if (news) tell(news);
    else showAfresh();
  }, form);
  form.ariaBusy = null;
  if (submitter) submitter.disabled = false;
});

function showSecret(secret) {
  byId("secret").querySelector("input").value = secret;
  byId("secret").addEventListener("close", showAfresh);
  byId("secret").showModal();
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-goes]")) location.assign(target.value);
  else target.closest("[data-on-change]")?.requestSubmit();
});

document.addEventListener("click", ({ target }) => {
  if (target.id === "failure") target.hidden = true;
  target.closest("[data-closes]")?.closest("dialog").close();
  const dialog = byId(target.closest("[data-opens]")?.dataset.opens);
  if (dialog) open(dialog);
});

export function open(dialog) {
  dialog.querySelector("form")?.reset();
  dialog.querySelector(".error")?.remove();
  dialog.showModal();
}

/** For a dialog whose form needs more than one plain call. */
export function onSubmit(dialogId, work) {
  document.addEventListener("submit", async (event) => {
    const { target: form, submitter } = event;
    if (form.closest("dialog")?.id !== dialogId) return;
    event.preventDefault();
    submitter.disabled = true;
    await attempt(() => work(form).then(() => byId(dialogId).close()), form);
    submitter.disabled = false;
  });
}
