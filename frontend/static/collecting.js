import { api } from "./api.js";

/** The collection that a form's fields name, made first if it is new. */
export async function chosenCollection(form) {
  const { collection, name } = form.elements;
  if (!collection.value) {
    const made = await api("POST", "/collections", { name: name.value });
    collection.prepend(new Option(made.name, made.id));
  }
  const chosen = collection.value ? collection.selectedOptions[0] : collection.options[0];
  // The next clip most likely goes to the same one.
  for (const option of collection.options) option.defaultSelected = option.selected = option === chosen;
  return { id: chosen.value, name: chosen.text };
}
