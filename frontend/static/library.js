// Acts on the items that are ticked in the library.
import { api, byId } from "./api.js";
import { chosenCollection } from "./collecting.js";
import { onSubmit, showAfresh, valuesOf } from "./forms.js";

const picked = () => [...document.querySelectorAll(".pick:checked")].map((box) => box.value);
const count = () => byId("selected") && (byId("selected").textContent = `${picked().length} selected`);

document.addEventListener("change", count);
addEventListener("pageshow", count);
document.addEventListener("click", ({ target }) => {
  if (target.id !== "select-all") return;
  for (const box of document.querySelectorAll(".pick")) box.checked = true;
  count();
});

onSubmit("edit-many", async (form) => {
  await api("PATCH", "/items", { ids: picked(), ...valuesOf(form) });
  showAfresh();
});

onSubmit("collect-many", async (form) => {
  const { id } = await chosenCollection(form);
  for (const item_id of picked()) await api("POST", `/collections/${id}/clips`, { item_id });
  location.assign(`/collections/${id}`);
});

onSubmit("delete-many", async () => {
  for (const box of document.querySelectorAll(".pick:checked")) {
    await api("DELETE", `/items/${box.value}`);
    box.closest("li").remove();
  }
  location.assign("/trash");
});
