import { fetchPage, morph, refreshWhileBusy } from "./live.js";

refreshWhileBusy(async () => {
  const fresh = await fetchPage(location.href);
  morph(document.getElementById("library"), fresh.getElementById("library"));
});
