// Renews the server's sections in place, so that focus, scroll and selection stay.

import { ApiError, getText } from "./api.js";
import { find } from "./dom.js";
import { known, Signal } from "./store.js";

/** While a click is in progress nothing may move, or it would land elsewhere. @type {Signal<boolean>} */
export const pressed = new Signal(false);

// The click itself comes just after the release. On a busy machine, so may the next press.
let releasing = 0;
function release() {
  releasing ||= setTimeout(() => press(false));
}

/** @param {boolean} down */
function press(down) {
  clearTimeout(releasing);
  releasing = 0;
  pressed.change(down);
}
addEventListener("pointerdown", (event) => press(event.button === 0 && !isDragged(event.target)), true);
for (const type of ["pointerup", "pointercancel", "contextmenu", "blur"]) addEventListener(type, release);
addEventListener("pointermove", (event) => pressed.value && event.buttons === 0 && release());

/** These keep the pointer wherever they move. @param {EventTarget | null} target */
const isDragged = (target) => target instanceof Element && target.matches("#frame, select, [type=range]");

let latest = "";

/** @type {Document | null} */
let waiting = null;

/** @param {boolean} final whether the run has stopped */
export async function refresh(final) {
  const text = (await getText(final ? "./?final" : "./")) ?? "";
  if (text && text === latest) return;
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!page.getElementById("known")) throw new ApiError(0, {});
  if (knownIn(page).run !== known.value.run) {
    // Another Baton has the port. Its frames, its settings and even its scripts may differ.
    history.replaceState(null, "", location.pathname + location.search);
    location.reload();
    return;
  }
  latest = text;
  waiting = page;
  apply();
}

function apply() {
  if (!waiting || pressed.value) return;
  for (const part of document.querySelectorAll("[data-fresh]")) renew(part, find(`#${part.id}`, Element, waiting));
  waiting = null;
  readKnown();
}
pressed.watch(apply);

/** @param {Element} part @param {Node} wanted */
export function renew(part, wanted) {
  Idiomorph.morph(part, wanted, {
    callbacks: { beforeNodeMorphed: (node, fresh) => !(isOwn(node) && isOwn(fresh)) && !node.isEqualNode(fresh) },
  });
}

/** @param {Node} node */
const isOwn = (node) => node instanceof Element && node.hasAttribute("data-own");

/** @param {Document} page @returns {Known} */
function knownIn(page) {
  const { run = "", scope, searched, best, mean = "" } = find("#known", HTMLElement, page).dataset;
  const series_id = Number(scope);
  return { run, scope: series_id, searched: searched !== undefined, best: best ? { series_id, frame: Number(best) } : null, mean };
}

export const readKnown = () => known.set(knownIn(document));
