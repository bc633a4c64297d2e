// Gives the value and the resolution under the pointer, or in the middle of the view for the keyboard.

import { asApiError, get, oneAtATime, seriesOf } from "./api.js";
import { find, grouped, listen, write } from "./dom.js";
import { markRadius } from "./layers.js";
import { shown } from "./store.js";
import { canvas, placed } from "./view.js";

const readout = find("#readout", HTMLElement);
const askEvery = 60;

/** On the canvas. @type {Point | null} */
let pointer = null;

/** @type {{ frame: Frame, x: number, y: number, pixel: Pixel } | null} */
let last = null;

/** A float has all its digits. @param {number} value */
const exactly = (value) => (Number.isSafeInteger(value) ? grouped(value) : `${value}`);

/** @param {Pixel} pixel */
const worded = ({ state, value = 0 }) => ({ valid: `value ${exactly(value)}`, bad: "masked or in error", saturated: "saturated" })[state];

/** @param {Frame} frame @param {number} x @param {number} y @returns {Promise<string[]>} */
async function describe(frame, x, y) {
  try {
    if (last?.frame !== frame || last.x !== x || last.y !== y) {
      last = { frame, x, y, pixel: await get(`frames/${frame.frame}/pixel`, { ...seriesOf(frame), x, y }) };
    }
    return [worded(last.pixel), last.pixel.resolution ? `${last.pixel.resolution.toFixed(2)} Å` : ""];
  } catch (error) {
    return [asApiError(error).status === 410 ? "no longer held" : ""];
  }
}

const update = oneAtATime(async () => {
  const [frame, at] = [shown.value?.frame, placed.value];
  const byKeys = !pointer && canvas.matches(":focus-visible");
  const screen = byKeys ? [canvas.clientWidth / 2, canvas.clientHeight / 2] : pointer;
  canvas.parentElement?.classList.toggle("aiming", byKeys);
  if (!frame || !at || !screen) return write(readout, "");
  // The middle of an even frame is the edge of a pixel, which rounding must not move.
  const [x, y] = [(screen[0] - at.x) / at.k + 1e-6, (screen[1] - at.y) / at.k + 1e-6];
  if (x < 0 || y < 0 || x >= frame.width || y >= frame.height) return write(readout, "");

  /** @template {{ x: number, y: number }} T @param {T[]} marks */
  const under = (marks) => {
    const distance = (/** @type {T} */ mark) => Math.hypot(mark.x - x, mark.y - y) * at.k;
    const nearest = d3.least(marks, distance);
    return nearest && distance(nearest) <= markRadius(at) ? nearest : undefined;
  };
  const [spot, prediction, column, row] = [under(frame.spots), under(frame.predictions), Math.floor(x), Math.floor(y)];
  const marks = [spot && `spot of ${grouped(spot.intensity)}`, prediction && `hkl ${prediction.hkl.join(" ")}`];
  write(readout, [`x ${column}, y ${row}`, ...(await describe(frame, column, row)), ...marks].filter(Boolean).join(" · "));
  await new Promise((resolve) => setTimeout(resolve, askEvery));
});

/** @param {Point | null} point */
function aim(point) {
  pointer = point;
  update();
}

/** @param {PointerEvent} event */
function point(event) {
  const { left, top } = canvas.getBoundingClientRect();
  aim([event.clientX - left, event.clientY - top]);
}

canvas.addEventListener("pointermove", point);
canvas.addEventListener("pointerdown", point);
canvas.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && aim(null));
canvas.addEventListener("keydown", (event) => event.key.startsWith("Arrow") && aim(null));
listen("click", "button[data-pixel]", () => aim([canvas.clientWidth / 2, canvas.clientHeight / 2]));
canvas.addEventListener("focus", update);
canvas.addEventListener("blur", update);
placed.watch(update);
