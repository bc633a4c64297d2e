// Lets the heat map of a grid scan open its frames, and marks the one that is shown.

import { asApiError, get } from "./api.js";
import { clamp, find, grouped, listen, onKey, pointIn, write } from "./dom.js";
import { open } from "./navigation.js";
import { following, known, shown } from "./store.js";

const selector = ".scan > svg";

/** A map of more squares is too costly to fetch for each frame that is followed. */
const small = 2500;

/** @typedef {HTMLElement | SVGElement} Drawing */

/**
 * What is known of each drawing: its map, with the picture that it goes with, and the cell of its cursor.
 * @type {WeakMap<Drawing, { picture?: string | null, map?: Promise<GridMap | null>, cursor?: Point, pointing?: boolean }>}
 */
const notes = new WeakMap();

/** @param {Drawing} drawing */
function notesOf(drawing) {
  const found = notes.get(drawing) ?? {};
  notes.set(drawing, found);
  return found;
}

/** @param {Drawing} drawing @returns {Point} */
function extentOf(drawing) {
  const [, , columns, rows] = (drawing.getAttribute("viewBox") ?? "").split(" ").map(Number);
  return [columns, rows];
}

/** Fetches a map again only when its picture has changed. @param {Drawing} drawing */
function mapOf(drawing) {
  const [own, picture] = [notesOf(drawing), find("image", Element, drawing).getAttribute("href")];
  if (!own.map || own.picture !== picture) {
    own.picture = picture;
    own.map = get(`series/${drawing.dataset.series}/grid`).catch((error) => {
      asApiError(error);
      own.map = undefined;
      return null;
    });
  }
  return own.map;
}

/** Cells past the map's last row have no frame. @param {GridMap} map @param {Point} cell */
const placeIn = (map, [column, row]) => Math.floor(row / map.step) * map.columns + Math.floor(column / map.step);

/** @param {Drawing} drawing @param {string} outline @param {Point} [cell] */
function mark(drawing, outline, cell) {
  const step = Number(drawing.dataset.step);
  const corner = cell?.map((at) => at - (at % step));
  find(outline, Element, drawing).setAttribute("d", corner ? `M${corner.join(" ")}h${step}v${step}h${-step}z` : "");
}

/** @param {Drawing} drawing @param {Point} [cell] */
async function point(drawing, cell) {
  const [own, output] = [notesOf(drawing), find("output", Element, drawing.parentElement)];
  own.cursor = cell ?? own.cursor;
  own.pointing = Boolean(cell);
  mark(drawing, ".pointed", cell);
  if (!cell) return write(output, "");
  const map = await mapOf(drawing);
  if (!map || !own.pointing || own.cursor !== cell) return;
  const at = placeIn(map, cell);
  const score = map.lost.includes(at) ? "lost" : `${grouped(map.scores[at] ?? 0)} ${drawing.dataset.measure}`;
  const where = `${map.step > 1 ? "near " : ""}column ${cell[0]}, row ${cell[1]}`;
  write(output, `${where}: ${map.frames[at] >= 0 ? `frame ${map.frames[at]}, ${score}` : "no frame"}`);
}

/** @param {Drawing} drawing @param {Point} cell */
async function openCell(drawing, cell) {
  const map = await mapOf(drawing);
  const frame = map?.frames[placeIn(map, cell)] ?? -1;
  if (frame >= 0) open({ series_id: Number(drawing.dataset.series), frame });
}

/** @param {Drawing} drawing @param {MouseEvent} event @returns {Point | undefined} */
function cellAt(drawing, event) {
  const [{ x, y }, [columns, rows]] = [pointIn(drawing, event), extentOf(drawing)];
  return x >= 0 && y >= 0 && x < columns && y < rows ? [Math.floor(x), Math.floor(y)] : undefined;
}

/** The keyboard starts from the best cell. @param {Drawing} drawing @returns {Point} */
function cursorOf(drawing) {
  const best = drawing.querySelector("circle");
  return notesOf(drawing).cursor ?? [Math.floor(best?.cx.baseVal.value ?? 0), Math.floor(best?.cy.baseVal.value ?? 0)];
}

listen("pointermove", selector, (drawing, event) => point(drawing, cellAt(drawing, event)));
listen("pointerout", selector, (drawing) => point(drawing));
listen("focusin", selector, (drawing) => point(drawing, cursorOf(drawing)));
listen("focusout", selector, (drawing) => point(drawing));
listen("click", selector, (drawing, event) => {
  const cell = cellAt(drawing, event);
  if (cell) openCell(drawing, cell);
});
listen("keydown", selector, (drawing, event) => {
  const [[column, row], [columns, rows]] = [cursorOf(drawing), extentOf(drawing)];
  const step = Number(drawing.dataset.step) * (event.shiftKey ? 10 : 1);
  /** @param {number} x @param {number} y */
  const by = (x, y) => () => point(drawing, [clamp(column + x * step, 0, columns - 1), clamp(row + y * step, 0, rows - 1)]);
  const enter = () => openCell(drawing, [column, row]);
  onKey(event, { ArrowLeft: by(-1, 0), ArrowRight: by(1, 0), ArrowUp: by(0, -1), ArrowDown: by(0, 1), Enter: enter });
});

/** @param {Drawing} drawing */
async function markShownIn(drawing) {
  const [now, [columns, rows]] = [shown.value, extentOf(drawing)];
  const frame = now?.frame ?? now?.ref;
  const wanted = frame?.series_id === Number(drawing.dataset.series) && (columns * rows <= small || !following.value);
  const map = wanted ? await (columns * rows <= small || !notesOf(drawing).map ? mapOf(drawing) : notesOf(drawing).map) : null;
  if (now !== shown.value) return;
  const at = map && frame ? map.frames.indexOf(frame.frame) : -1;
  mark(drawing, ".chosen", map && at >= 0 ? [(at % map.columns) * map.step, Math.floor(at / map.columns) * map.step] : undefined);
}

export function markShown() {
  if (document.hidden) return;
  for (const drawing of document.querySelectorAll(selector)) if (drawing instanceof SVGElement) markShownIn(drawing);
}
for (const signal of [shown, known]) signal.watch(markShown);
