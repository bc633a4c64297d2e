// Shows the grid of the chosen frame, if the server's sections have moved on to a later series.

import { getText, oneAtATime } from "./api.js";
import { find } from "./dom.js";
import { markShown } from "./grid.js";
import { following, known, shown } from "./store.js";

const holder = find("#earlier-scan", HTMLElement);

/** The id of the series that the holder is for, or 0. */
let held = 0;

const update = oneAtATime(async () => {
  const chosen = following.value ? 0 : ((shown.value?.frame ?? shown.value?.ref)?.series_id ?? 0);
  const wanted = document.querySelector(`#scans #map-${chosen}`) || chosen === known.value.scope ? 0 : chosen;
  if (wanted === held) return;
  const text = wanted ? await getText(`scans/${wanted}`) : "";
  held = text === null ? 0 : wanted;
  holder.replaceChildren(...new DOMParser().parseFromString(text ?? "", "text/html").body.children);
  markShown();
});

for (const signal of [shown, known, following]) signal.watch(update);
