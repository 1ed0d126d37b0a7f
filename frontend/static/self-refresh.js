import { fetchPage, morph, refreshWhileBusy } from "./live.js";

const main = document.querySelector("main");
refreshWhileBusy(
  async () => morph(main, (await fetchPage(location.href)).querySelector("main")),
  main.dataset.refreshMs,
);
