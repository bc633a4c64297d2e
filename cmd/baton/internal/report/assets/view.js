// Zooms and pans the frame, draws it, and fetches the window and the binning that the screen needs.

import { asApiError, getTile, oneAtATime } from "./api.js";
import { adapt, paint, restyled } from "./contrast.js";
import { clamp, find, onKey, write } from "./dom.js";
import { drawLayers, drawValues, toggled } from "./layers.js";
import { Signal, shown } from "./store.js";

export const canvas = find("#frame", HTMLCanvasElement);

/** Set whenever the frame has moved on the canvas. */
export const placed = new Signal(/** @type {Placing | null} */ (null));

/** The most screen pixels along one of the detector. */
const closest = 96;

/** The widest tile of the frame and the latest, which is drawn over it. @type {Tile[]} */
let tiles = [];

// The zoom is relative to the whole frame, so that it outlasts a change of the frame's size or the window's.
/** @type {import("d3").ZoomBehavior<HTMLCanvasElement, unknown>} */
const zoom = d3.zoom();
const surface = d3.select(canvas);

zoom
  .constrain(constrain)
  .touchable(true) // a touch screen may be plugged in later
  // One finger scrolls the page until there is something to pan.
  .filter((event) => !event.button && (event.type !== "touchstart" || event.touches.length > 1 || d3.zoomTransform(canvas).k > 1))
  .on("zoom", moved);
surface.call(zoom);

/** Lets any pixel come to the middle, but centres the frame as it comes to fit. @param {import("d3").ZoomTransform} wanted */
function constrain(wanted) {
  const frame = shown.value?.frame;
  if (!frame?.width) return d3.zoomTransform(canvas);
  const reach = (fitting(frame).k * wanted.k * Math.min(wanted.k - 1, 1)) / 2;
  const [x, y] = [canvas.clientWidth, canvas.clientHeight].map((side) => (side / 2) * (1 - wanted.k));
  return d3.zoomIdentity
    .translate(
      clamp(wanted.x, x - reach * frame.width, x + reach * frame.width),
      clamp(wanted.y, y - reach * frame.height, y + reach * frame.height),
    )
    .scale(wanted.k);
}

/** @param {Frame} frame @returns {Placing} */
function fitting({ width, height }) {
  const k = Math.min(canvas.clientWidth / width, canvas.clientHeight / height);
  return { k, x: (canvas.clientWidth - k * width) / 2, y: (canvas.clientHeight - k * height) / 2 };
}

/** @param {Frame} frame @returns {Placing} */
function placing(frame) {
  const [fit, by] = [fitting(frame), d3.zoomTransform(canvas)];
  return { k: fit.k * by.k, x: by.applyX(fit.x), y: by.applyY(fit.y) };
}

/** Beyond this, finer pixels cost more than they show. */
const density = () => Math.min(devicePixelRatio, 2);

/**
 * Returns what is in sight, with at most one square for each pixel of the screen, so that the browser drops no spot.
 * @param {Frame} frame
 * @param {number} [margin] a share of the canvas on each side
 * @returns {Area}
 */
export function visibleArea(frame, margin = 0) {
  const { k, x, y } = placing(frame);
  const bin = clamp(Math.ceil(1 / (k * density())), 1, 256);
  /** @param {number} offset @param {number} screen @param {number} side */
  const span = (offset, screen, side) => {
    const from = Math.floor(clamp((-margin * screen - offset) / k, 0, side - 1) / bin) * bin;
    return [from, clamp(Math.ceil(((1 + margin) * screen - offset) / k / bin) * bin, from + 1, side) - from];
  };
  const [across, down] = [span(x, canvas.clientWidth, frame.width), span(y, canvas.clientHeight, frame.height)];
  return { x: across[0], y: down[0], width: across[1], height: down[1], bin };
}

/** @param {Area} a @param {Area} b */
const covers = (a, b) => a.bin === b.bin && a.x <= b.x && a.y <= b.y && a.x + a.width >= b.x + b.width && a.y + a.height >= b.y + b.height;

const sharpen = oneAtATime(async () => {
  const now = shown.value;
  if (!now?.frame || !now.tile) return;
  const needed = visibleArea(now.frame);
  const message = find("#message", Element);
  try {
    const tile = tiles.find((held) => covers(held, needed)) ?? (await getTile(now.frame, visibleArea(now.frame, 0.2)));
    if (shown.value !== now) return;
    write(message, "");
    if (tile === tiles.at(-1)) return;
    const widest = d3.greatest([tile, ...tiles], ({ width, height }) => width * height) ?? tile;
    if (tile.bin !== tiles.at(-1)?.bin) adapt(tile);
    tiles = [...new Set([widest, tile])];
    draw();
  } catch (error) {
    const { status, message: cause } = asApiError(error);
    if (status === 429) sharpenSoon();
    else if (shown.value === now)
      write(message, `No more detail: ${status === 410 ? "the pixels of this frame are no longer held" : cause}.`);
  }
});

let timer = 0;
function sharpenSoon() {
  clearTimeout(timer);
  timer = setTimeout(sharpen, 80);
}

function moved() {
  const frame = shown.value?.tile && shown.value.frame;
  if (frame) zoom.scaleExtent([1, Math.max(closest / fitting(frame).k, 1)]);
  canvas.classList.toggle("zoomed", d3.zoomTransform(canvas).k > 1);
  placed.set(frame ? placing(frame) : null);
  draw();
  sharpenSoon();
}

let due = false;
function draw() {
  if (!due) requestAnimationFrame(drawNow);
  due = true;
}

function drawNow() {
  due = false;
  const [context, frame, at] = [canvas.getContext("2d"), shown.value?.frame, placed.value];
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * density()));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  context?.reset();
  if (!context || !frame || !at) return;
  context.scale(density(), density());
  context.beginPath();
  context.rect(at.x, at.y, at.k * frame.width, at.k * frame.height);
  context.clip();
  for (const tile of tiles) {
    const side = at.k * tile.bin;
    context.imageSmoothingEnabled = side * density() < 2;
    context.drawImage(paint(tile), at.x + at.k * tile.x, at.y + at.k * tile.y, side * tile.columns, side * tile.rows);
  }
  const latest = tiles.at(-1);
  if (latest?.bin === 1) drawValues(context, latest, at);
  drawLayers(context, frame, at);
}

shown.watch((now) => {
  tiles = now?.tile ? [now.tile] : [];
  if (now?.tile) adapt(now.tile);
  moved();
});
restyled.watch(draw);
toggled.watch(draw);
new ResizeObserver(moved).observe(canvas);

/** Puts a point of the frame in the middle, close enough for its pixels to show their values. @param {Point} point */
export function zoomTo([x, y]) {
  if (!shown.value?.tile || !shown.value.frame) return;
  const whole = fitting(shown.value.frame);
  zoom.scaleTo(surface, closest / 2 / whole.k);
  zoom.translateTo(surface, whole.x + whole.k * x, whole.y + whole.k * y);
}

/** @param {number} factor */
const zoomBy = (factor) => () => zoom.scaleBy(surface, factor);
const fit = () => zoom.transform(surface, d3.zoomIdentity);
find("#zoom-in", HTMLElement).onclick = zoomBy(2);
find("#zoom-out", HTMLElement).onclick = zoomBy(1 / 2);
find("#zoom-fit", HTMLElement).onclick = fit;

canvas.onkeydown = (event) => {
  // A step is whole pixels of the detector, and with Shift a single one.
  const pixel = placed.value?.k ?? 1;
  const step = (pixel * (event.shiftKey ? 1 : Math.max(Math.round(48 / pixel), 1))) / d3.zoomTransform(canvas).k;
  /** @param {number} x @param {number} y */
  const pan = (x, y) => () => zoom.translateBy(surface, x * step, y * step);
  const panning = { ArrowLeft: pan(1, 0), ArrowRight: pan(-1, 0), ArrowUp: pan(0, 1), ArrowDown: pan(0, -1) };
  onKey(event, { ...panning, "+": zoomBy(2), "=": zoomBy(2), "-": zoomBy(1 / 2), 0: fit });
};
