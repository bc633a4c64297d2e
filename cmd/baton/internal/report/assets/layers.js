// What is drawn over a frame, each with its switch.

import { colourMask, inkOn, onWhite, restyled } from "./contrast.js";
import { clamp, element, find } from "./dom.js";
import { Signal, shown } from "./store.js";

/** Set whenever a layer is switched. @type {Signal<null>} */
export const toggled = new Signal(null);

/**
 * @typedef {object} Layer
 * @property {string} name
 * @property {[string, string]} colours on white, and on black
 * @property {(frame: Frame) => unknown} present
 * @property {(context: CanvasRenderingContext2D, frame: Frame, at: Placing) => void} [draw]
 */

/** @type {Layer[]} */
const layers = [
  { name: "spots", colours: ["#0b9d58", "#4ade80"], present: (frame) => frame.spots.length, draw: drawSpots },
  { name: "predictions", colours: ["#c2398f", "#f9a8d4"], present: (frame) => frame.predictions.length, draw: drawPredictions },
  { name: "rings", colours: ["#2f5fe0", "#93c5fd"], present: (frame) => frame.rings.length, draw: drawRings },
  { name: "regions", colours: ["#d9620f", "#fdba74"], present: (frame) => frame.regions.length, draw: drawRegions },
  { name: "mask", colours: ["#a9c1e8", "#3d5174"], present: () => true },
];

const switches = layers.map(({ name }) => {
  const box = element("input", { type: "checkbox", id: `layer-${name}`, checked: true });
  const swatch = element("i");
  box.onchange = () => (name === "mask" ? colourMask(box.checked) : toggled.set(null));
  return { box, swatch, label: element("label", {}, box, swatch, name) };
});

/** @param {Layer} layer */
const colourOf = (layer) => layer.colours[onWhite() ? 0 : 1];

// A switch appears with the first frame that needs it, and then stays.
function showSwitches() {
  const frame = shown.value?.tile && shown.value.frame;
  for (const [i, { label, swatch }] of switches.entries()) {
    swatch.style.background = colourOf(layers[i]);
    if (label.isConnected || !frame || !layers[i].present(frame)) continue;
    find("#layers", Element).insertBefore(label, switches.slice(i).find((later) => later.label.isConnected)?.label ?? null);
  }
}
for (const signal of [shown, restyled]) signal.watch(showSwitches);

/** @param {CanvasRenderingContext2D} context @param {Frame} frame @param {Placing} at */
export function drawLayers(context, frame, at) {
  for (const [i, layer] of layers.entries()) {
    if (!switches[i].box.checked) continue;
    context.save();
    context.strokeStyle = context.fillStyle = colourOf(layer);
    context.lineWidth = at.k > 1 ? 1.5 : 1;
    layer.draw?.(context, frame, at);
    context.restore();
  }
}

/** @param {Placing} at @param {Point} point @returns {Point} */
const onScreen = (at, [x, y]) => [at.x + at.k * x, at.y + at.k * y];

/** The radius of a spot's mark on the screen. @param {Placing} at */
export const markRadius = (at) => Math.max(clamp(2 + 7 * at.k, 3, 10), 4 * at.k);

/** @param {CanvasRenderingContext2D} context @param {Frame} frame @param {Placing} at */
function drawSpots(context, frame, at) {
  const radius = markRadius(at);
  context.beginPath();
  for (const spot of frame.spots) {
    const [x, y] = onScreen(at, [spot.x, spot.y]);
    context.moveTo(x + radius, y);
    context.arc(x, y, radius, 0, 2 * Math.PI);
  }
  context.stroke();
}

/** @param {CanvasRenderingContext2D} context @param {Frame} frame @param {Placing} at */
function drawPredictions(context, frame, at) {
  const half = markRadius(at) * (at.k > 0.6 ? 1.2 : 0.55);
  context.beginPath();
  for (const prediction of frame.predictions) {
    const [x, y] = onScreen(at, [prediction.x, prediction.y]);
    context.rect(x - half, y - half, 2 * half, 2 * half);
  }
  context.globalAlpha = 0.8;
  context.stroke();
  if (at.k < 1.5) return;
  context.globalAlpha = 1;
  for (const prediction of frame.predictions) {
    const [x, y] = onScreen(at, [prediction.x, prediction.y]);
    label(context, prediction.hkl.join(" "), [x, y - half - 9]);
  }
}

/** @param {CanvasRenderingContext2D} context @param {Frame} frame @param {Placing} at */
function drawRings(context, frame, at) {
  // Dashes cost time even where they are out of sight.
  context.setLineDash(at.k < 2 ? [5, 4] : []);
  for (const ring of frame.rings) trace(context, ring.paths, at);
  context.setLineDash([]);
  for (const ring of frame.rings) label(context, `${ring.resolution} Å`, onScreen(at, ring.label));
  if (!frame.beam) return;
  const [x, y] = onScreen(at, frame.beam);
  context.fillRect(x - 6, y - 0.75, 12, 1.5);
  context.fillRect(x - 0.75, y - 6, 1.5, 12);
}

/** @param {CanvasRenderingContext2D} context @param {Frame} frame @param {Placing} at */
function drawRegions(context, frame, at) {
  context.lineWidth = 1.5;
  for (const region of frame.regions) {
    trace(context, region.paths, at);
    const top = d3.least(region.paths.flat(), ([x, y]) => y + x / 1000);
    if (!top) continue;
    const [x, y] = onScreen(at, top);
    label(context, region.name, [x + 4, y + 10], "left");
  }
}

/** @param {CanvasRenderingContext2D} context @param {Point[][]} paths @param {Placing} at */
function trace(context, paths, at) {
  context.beginPath();
  for (const path of paths) {
    for (const [i, point] of path.entries()) context[i ? "lineTo" : "moveTo"](...onScreen(at, point));
  }
  context.stroke();
}

/** @param {CanvasRenderingContext2D} context @param {string} text @param {Point} point @param {CanvasTextAlign} [textAlign] */
function label(context, text, [x, y], textAlign = "center") {
  if (x < -200 || y < -20 || x > context.canvas.width + 200 || y > context.canvas.height + 20) return;
  context.save();
  Object.assign(context, { font: "600 12px system-ui, sans-serif", textAlign, textBaseline: "middle", lineWidth: 3, lineJoin: "round" });
  context.strokeStyle = onWhite() ? "#fff" : "#000";
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
  context.restore();
}

/** Writes each value in its pixel, where there is room. @param {CanvasRenderingContext2D} context @param {Tile} tile @param {Placing} at */
export function drawValues(context, tile, at) {
  if (at.k < 24) return;
  Object.assign(context, { font: `${Math.min(at.k / 2.8, 16)}px system-ui, sans-serif`, textAlign: "center", textBaseline: "middle" });
  const { clientWidth, clientHeight } = context.canvas;
  for (const [i, value] of tile.values.entries()) {
    const [x, y] = onScreen(at, [tile.x + (i % tile.columns) + 0.5, tile.y + Math.floor(i / tile.columns) + 0.5]);
    if (Number.isNaN(value) || x < -at.k || y < -at.k || x > clientWidth + at.k || y > clientHeight + at.k) continue;
    context.fillStyle = inkOn(value);
    context.fillText(value === Infinity ? "sat." : `${tile.float ? Number(value.toPrecision(4)) : value}`, x, y, 0.84 * at.k);
  }
}
