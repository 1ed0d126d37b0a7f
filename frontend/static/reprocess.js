import { api } from "./api.js";
import { onSubmit, tell, valuesOf } from "./forms.js";

onSubmit("reprocess", async (form) => {
  const asked = valuesOf(form);
  const { items } = await api("POST", "/reprocess", { ...asked, dry_run: true });
  if (!items) throw new Error("No item meets these conditions.");
  const counted = `${items.toLocaleString("en")} ${items === 1 ? "item" : "items"}`;
  if (!confirm(`Process ${counted} again?`)) return;
  await api("POST", "/reprocess", asked);
  tell(`${counted} will be processed again.`);
});
