// Plots the radial profile of the frame that is shown, against the mean of all.

import { clamp, find, onKey } from "./dom.js";
import { known, shown } from "./store.js";

const section = find("#profile", HTMLElement);
const holder = find("#profile-plot", HTMLElement);
const height = 210;

/** @type {Record<string, string>} */
const axisNames = { q: "q (Å⁻¹)", q_nm: "q (nm⁻¹)", "2theta": "2θ (°)" };

/** @type {import("uplot") | null} */
let plot = null;
let unit = "";

/** @param {string} name */
const colour = (name) => () => getComputedStyle(holder).getPropertyValue(name);

/** @param {unknown} _ @param {number | null} value */
const digits = (_, value) => (value == null ? "–" : value.toPrecision(4));

/** @param {unknown} _ @param {number | null} x */
function position(_, x) {
  const q = x && { q: x, q_nm: x / 10 }[unit];
  return digits(_, x) + (q ? ` (${((2 * Math.PI) / q).toFixed(2)} Å)` : "");
}

function newPlot() {
  const rule = { stroke: colour("--rule"), width: 1 };
  const axis = { stroke: colour("--faint"), grid: rule, ticks: rule, font: "11px system-ui, sans-serif" };
  /** @type {import("uplot").Options} */
  const options = {
    width: holder.clientWidth,
    height,
    scales: { x: { time: false } },
    cursor: { y: false },
    axes: [{ ...axis, size: 30, grid: { show: false } }, axis],
    series: [
      { label: axisNames[unit] ?? unit, value: position },
      { label: "mean of all", stroke: colour("--faint"), width: 1.5, value: digits },
      { label: "this frame", stroke: colour("--accent"), width: 1.5, value: digits },
    ],
  };
  return new uPlot(options, [[], [], []], holder);
}

/** @param {Profile} profile @returns {[number[], (number | null)[]]} */
function pointsOf({ min, max, mean }) {
  return [mean.map((_, bin) => min + ((bin + 0.5) * (max - min)) / mean.length), mean];
}

/** @param {import("uplot")} plot */
const wholeRange = ({ data: [x] }) => ({ min: x[0], max: x[x.length - 1] });

function update() {
  clearTimeout(timer);
  timer = 0;
  const own = shown.value?.profile;
  /** @type {Profile | null} */
  const mean = known.value.mean ? JSON.parse(known.value.mean) : null;
  const wanted = (own ?? mean)?.unit;
  section.hidden = !wanted;
  if (!wanted) return;
  if (!plot || unit !== wanted) {
    plot?.destroy();
    unit = wanted;
    plot = newPlot();
  }
  const [{ min = 0, max = 0 }, whole] = [plot.scales.x, wholeRange(plot)];
  const zoomed = min > whole.min || max < whole.max;
  plot.setData(uPlot.join([mean, own].map((profile) => (profile?.unit === unit ? pointsOf(profile) : [[], []]))));
  if (zoomed) plot.setScale("x", { min, max });
}

// A frame that is followed comes just after the mean, and one drawing does for both.
let timer = 0;
known.watch(() => {
  timer ||= setTimeout(update, plot ? 500 : 0);
});
shown.watch(update);
new ResizeObserver(() => plot?.setSize({ width: holder.clientWidth, height })).observe(holder);
matchMedia("(prefers-color-scheme: dark)").onchange = () => plot?.redraw();

holder.onkeydown = (event) => {
  const now = plot;
  if (!now) return;
  const [width, whole, { min = 0, max = 0 }] = [now.over.clientWidth, wholeRange(now), now.scales.x];
  const left = (now.cursor.left ?? -1) < 0 ? width / 2 : (now.cursor.left ?? 0);
  const move = (/** @type {number} */ by) => () => now.setCursor({ left: clamp(left + by * (event.shiftKey ? 1 : 8), 0, width), top: 1 });
  const at = now.posToVal(left, "x");
  const zoom = (/** @type {number} */ by) => () =>
    now.setScale("x", { min: Math.max(at - (at - min) / by, whole.min), max: Math.min(at + (max - at) / by, whole.max) });
  onKey(event, {
    ArrowLeft: move(-1),
    ArrowRight: move(1),
    "+": zoom(2),
    "=": zoom(2),
    "-": zoom(1 / 2),
    0: () => now.setScale("x", whole),
  });
};
