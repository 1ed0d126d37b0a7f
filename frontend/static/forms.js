// A form with data-api="METHOD PATH" calls the REST API. It then goes to data-then, or shows the
// page afresh; a page that can do that in place cancels the "changed" event.
import { api, showError } from "./api.js";

/** Shows the reason at the top of the page if `work` fails. */
export async function attempt(work) {
  const failure = document.getElementById("failure");
  showError(failure, null);
  try {
    await work();
  } catch (error) {
    showError(failure, error.message);
  }
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!form.dataset.api || submitter?.formMethod === "dialog") return;
  event.preventDefault();
  const [method, path] = form.dataset.api.split(" ");
  const fields = new FormData(form, submitter);
  const body = form.enctype === "multipart/form-data" ? fields : Object.fromEntries(fields);
  if (submitter) submitter.disabled = true;
  await attempt(async () => {
    await api(method, path, body).finally(() => form.closest("dialog")?.close());
    form.reset();
    if (form.dataset.then) location.assign(form.dataset.then);
    else if (document.dispatchEvent(new Event("changed", { cancelable: true }))) location.reload();
  });
  if (submitter) submitter.disabled = false;
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-goes]")) location.assign(target.value);
  else target.closest("[data-on-change]")?.requestSubmit();
});

document.addEventListener("click", ({ target }) => {
  if (target.id === "failure") target.hidden = true;
  document.getElementById(target.closest("[data-opens]")?.dataset.opens)?.showModal();
});
