// Gives the value under the pointer in the waterfall and the cakes, lets the waterfall open its frames, and fetches the frame's own cake.

import { getText, oneAtATime } from "./api.js";
import { clamp, find, listen, onKey, pointIn, write } from "./dom.js";
import { open } from "./navigation.js";
import { renew } from "./refresh.js";
import { known, shown } from "./store.js";

const selector = ".plane > svg";

// The plotting area, as in plane.go.
const [left, right, top, bottom] = [48, 548, 10, 270];
const askEvery = 60;

/** @typedef {HTMLElement | SVGElement} Plane */

/** Each cursor is kept as shares of the plotting area, since rows are joined as frames come. @type {WeakMap<Plane, Point>} */
const cursors = new WeakMap();

/** @type {Plane | null} */
let pointed = null;

/** @param {Plane} plane */
function layoutOf({ dataset }) {
  const [columns, rows, low, step] = [dataset.columns, dataset.rows, dataset.low, dataset.step].map(Number);
  return { columns, rows, low, step, x: d3.scaleLinear([0, columns], [left, right]), y: d3.scaleLinear([0, rows], [bottom, top]) };
}

/** The last column or row may be short. @param {number} at @param {number} count */
const within = (at, count) => clamp(Math.floor(at), 0, Math.ceil(count - 1e-6) - 1);

/** @param {number} at @param {number} count */
const middleOf = (at, count) => (at + Math.min(at + 1, count)) / 2;

/** The keyboard starts from the middle. @param {Plane} plane @returns {Point} */
function cellOf(plane) {
  const [{ columns, rows }, [across, up]] = [layoutOf(plane), cursors.get(plane) ?? [0.5, 0.5]];
  return [within(across * columns, columns), within(up * rows, rows)];
}

/** @param {Plane} plane @param {Point} cell */
function point(plane, [column, row]) {
  const { columns, rows } = layoutOf(plane);
  cursors.set(plane, [middleOf(within(column, columns), columns) / columns, middleOf(within(row, rows), rows) / rows]);
  if (pointed !== plane) leave();
  pointed = plane;
  markPointed();
}

function leave() {
  if (!pointed) return;
  find(".pointed", Element, pointed).setAttribute("d", "");
  if (pointed.isConnected) write(find("output", Element, pointed.parentElement), "");
  pointed = null;
}

function markPointed() {
  if (!pointed?.isConnected) return;
  const [{ columns, rows, x, y }, [column, row]] = [layoutOf(pointed), cellOf(pointed)];
  const cross = `M${x(middleOf(column, columns))} ${top}V${bottom}M${left} ${y(middleOf(row, rows))}H${right}`;
  find(".pointed", Element, pointed).setAttribute("d", cross);
  describe();
}

const describe = oneAtATime(async () => {
  const plane = pointed;
  if (!plane?.parentElement) return;
  const [{ rows, low, step }, [column, row]] = [layoutOf(plane), cellOf(plane)];
  const query = new URLSearchParams({ column: `${column}`, y: `${low + middleOf(row, rows) * step}` });
  const text = await getText(`cells/${plane.parentElement.id}?${query}&${plane.dataset.query ?? ""}`);
  if (pointed === plane && plane.isConnected) write(find("output", Element, plane.parentElement), text ?? "");
  await new Promise((resolve) => setTimeout(resolve, askEvery));
});

/** Opens the first frame of the cursor's row. @param {Plane} plane */
function openRow(plane) {
  const { low, step } = layoutOf(plane);
  if (plane.dataset.frames !== undefined) open({ series_id: known.value.scope, frame: low + 0.5 + cellOf(plane)[1] * step });
}

/** Reports whether the pointer is on a cell. @param {Plane} plane @param {MouseEvent} event */
function aim(plane, event) {
  const [{ x, y }, at] = [layoutOf(plane), pointIn(plane, event)];
  const inside = at.x >= left && at.x <= right && at.y >= top && at.y <= bottom;
  if (inside) point(plane, [x.invert(at.x), y.invert(at.y)]);
  else leave();
  return inside;
}

listen("pointermove", selector, aim);
listen("click", selector, (plane, event) => aim(plane, event) && openRow(plane));
listen("pointerout", selector, (_, event) => event.pointerType !== "touch" && leave());
listen("focusin", selector, (plane) => point(plane, cellOf(plane)));
listen("focusout", selector, (plane) => pointed === plane && leave());
listen("keydown", selector, (plane, event) => {
  const [[column, row], step] = [cellOf(plane), event.shiftKey ? 10 : 1];
  /** @param {number} x @param {number} y */
  const by = (x, y) => () => point(plane, [column + x * step, row + y * step]);
  const moves = { ArrowLeft: by(-1, 0), ArrowRight: by(1, 0), ArrowUp: by(0, 1), ArrowDown: by(0, -1) };
  onKey(event, { ...moves, Home: by(0, -Infinity), End: by(0, Infinity), Enter: () => openRow(plane) });
});

function markShown() {
  const [plane, ref, { scope }] = [document.querySelector("#waterfall > svg"), shown.value?.frame ?? shown.value?.ref, known.value];
  if (!(plane instanceof SVGElement)) return;
  const { rows, low, step, y } = layoutOf(plane);
  const at = ref && (!scope || ref.series_id === scope) ? (ref.frame - low) / step : -1;
  const arrow = at >= 0 && at < rows ? `M${right + 1} ${y(middleOf(Math.floor(at), rows))}l11 -6v12z` : "";
  find(".chosen", Element, plane).setAttribute("d", arrow);
}
for (const signal of [shown, known]) signal.watch(markShown);
known.watch(markPointed);

const holder = find("#own-cake", HTMLElement);

shown.watch(
  oneAtATime(async () => {
    const frame = shown.value?.frame;
    const text = frame?.profile?.cake ? await getText(`cake?series=${frame.series_id}&frame=${frame.frame}`) : "";
    const fresh = holder.cloneNode();
    if (fresh instanceof Element) fresh.append(...new DOMParser().parseFromString(text ?? "", "text/html").body.children);
    renew(holder, fresh);
    markPointed();
  }),
);
