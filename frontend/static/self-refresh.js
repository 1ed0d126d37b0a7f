import { fetchPage, morph, refreshWhileBusy } from "./live.js";

const main = document.querySelector("main");
refreshWhileBusy(
  async () => {
    const page = await fetchPage(location.href);
    // A new item would move the others under their ticks.
    if (!main.querySelector(".pick:checked")) morph(main, page.querySelector("main"));
  },
  main.dataset.refreshMs,
);
