// Chooses the frame: by number, from a list, from the address, or by following the run.

import { element, find, listen, onKey } from "./dom.js";
import { pressed } from "./refresh.js";
import { chosen, following, known, recent, shown, state } from "./store.js";
import { zoomTo } from "./view.js";

const number = find("#number", HTMLInputElement);
const lists = find("#recent", HTMLElement);
const listed = 12;

/** Until the user chooses, the page follows what suits the run. */
let untouched = true;

/** @param {Ref} ref */
function choose(ref) {
  untouched = false;
  following.set(null);
  chosen.set(ref);
}

/** Chooses a frame from elsewhere on the page. @param {Ref} ref */
export function open(ref) {
  choose(ref);
  bringIntoSight();
}

function bringIntoSight() {
  const { top, bottom } = find("#stage", HTMLElement).getBoundingClientRect();
  if ((top + bottom) / 2 < 0 || (top + bottom) / 2 > innerHeight) find("#viewer", HTMLElement).scrollIntoView({ block: "nearest" });
}

listen("click", "button[data-frame]", ({ dataset }) => open({ series_id: Number(dataset.series), frame: Number(dataset.frame) }));
listen("click", "button[data-pixel]", ({ dataset }) => {
  const [column, row] = (dataset.pixel ?? "").split(" ").map(Number);
  zoomTo([column + 0.5, row + 0.5]);
  bringIntoSight();
});

/** Of files, numbers run on through the series. @param {number} frame */
const inSameSeries = (frame) => ({ series_id: state.value?.live ? (chosen.value?.series_id ?? known.value.scope) : 0, frame });

/** @param {number} direction */
function step(direction) {
  const [at, frame] = [chosen.value?.frame ?? -direction, shown.value?.frame];
  const span = frame?.summed || 1;
  const first = frame && at >= frame.frame && at < frame.frame + span ? frame.frame : at;
  const next = direction > 0 ? first + span : first - 1;
  if (next >= 0) choose(inSameSeries(next));
}

find("#previous", HTMLElement).onclick = () => step(-1);
find("#next", HTMLElement).onclick = () => step(1);
find("#viewer", HTMLElement).onkeydown = (event) => onKey(event, { PageUp: () => step(-1), PageDown: () => step(1) });

let typing = false;
number.oninput = () => {
  typing = true;
  number.setCustomValidity(/^\s*\d{1,15}\s*$/.test(number.value) ? "" : "A frame's number is whole, from 0.");
};
find("#choose", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  typing = false;
  if (number.value) choose(inSameSeries(Number(number.value)));
};
number.onblur = () => {
  typing = false;
  showNumber();
};

function showNumber() {
  if (typing || (following.value && document.activeElement === number)) return;
  number.value = `${chosen.value?.frame ?? ""}`;
  number.setCustomValidity("");
}
chosen.watch(showNumber);

const modes = /** @type {const} */ ([
  ["hit", "latest hit"],
  ["frame", "latest frame"],
  ["best", "best"],
]);
const buttons = modes.map(([mode, text]) => {
  const onclick = () => {
    untouched = false;
    following.set(following.value === mode ? null : mode);
    follow();
  };
  return element("button", { type: "button", id: `follow-${mode}`, onclick }, text);
});
find("#follow", HTMLElement).append(...buttons.slice(1));

function follow() {
  const [{ follow_hit, follow_frame }, { searched, best }] = [recent.value, known.value];
  if (searched && !buttons[0].isConnected) buttons[1].before(buttons[0]);
  if (untouched && state.value) following.change(!state.value.live ? "best" : searched ? "hit" : "frame");
  const ref = following.value && !document.hidden && { hit: follow_hit ?? follow_frame, frame: follow_frame, best }[following.value];
  if (ref && (ref.frame !== chosen.value?.frame || ref.series_id !== chosen.value.series_id)) chosen.set(ref);
}
for (const signal of [recent, known, state]) signal.watch(follow);

following.watch((now) => {
  for (const [i, [mode]] of modes.entries()) buttons[i].ariaPressed = `${mode === now}`;
});

/** @param {string} id @param {string} name @param {Ref[]} refs */
function list(id, name, refs) {
  const items = refs.slice(0, listed).map(({ series_id, frame }) => {
    const button = element("button", { type: "button", id: `${id}-${series_id}-${frame}` }, `${frame}`);
    Object.assign(button.dataset, { series: series_id, frame });
    button.ariaCurrent = `${shown.value?.frame?.series_id === series_id && shown.value.frame.frame === frame}`;
    return button;
  });
  return items.length ? [element("div", { id }, element("span", { className: "note" }, name), element("div", {}, ...items))] : [];
}

/** The lists that are shown stand still while the user aims at them. */
let aimedAt = recent.value;

function showLists() {
  if (pressed.value) return;
  const hovered = matchMedia("(hover: hover)").matches && lists.matches(":hover");
  if (!(hovered || lists.querySelector(":focus-visible")) || !lists.hasChildNodes()) aimedAt = recent.value;
  const rows = [...list("recent-hits", "Recent hits", aimedAt.hits), ...list("recent-frames", "Recent frames", aimedAt.frames)];
  Idiomorph.morph(lists, element("div", { id: lists.id }, ...rows));
}
for (const signal of [recent, shown, pressed]) signal.watch(showLists);
state.watch(() => aimedAt !== recent.value && showLists());

// The address names a frame that the user chose, so that it can be passed on.
function readAddress() {
  const parts = /^#(?:series=(\d{1,15})&)?frame=(\d{1,15})$/.exec(location.hash);
  if (parts) choose({ series_id: Number(parts[1] ?? 0), frame: Number(parts[2]) });
}
addEventListener("hashchange", readAddress);
addEventListener("DOMContentLoaded", readAddress);

function writeAddress() {
  const ref = following.value ? null : shown.value?.ref;
  const hash = ref ? `#${ref.series_id ? `series=${ref.series_id}&` : ""}frame=${ref.frame}` : "";
  if (hash !== location.hash && (ref || following.value)) history.replaceState(null, "", location.pathname + location.search + hash);
}
for (const signal of [following, shown]) signal.watch(writeAddress);
