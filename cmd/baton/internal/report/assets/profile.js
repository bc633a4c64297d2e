// Plots the radial profile of the frame that is shown, against the mean of all.

import { clamp, find, onKey } from "./dom.js";
import { known, shown } from "./store.js";

const section = find("#profile", HTMLElement);
const holder = find("#profile-plot", HTMLElement);
const logIntensity = find("#log-intensity", HTMLInputElement);
const height = 210;

/** @type {Record<string, string>} */
const axisNames = { q: "q (Å⁻¹)", q_nm: "q (nm⁻¹)", "2theta": "2θ (°)", d: "d (Å)", r: "r (mm)" };

/** @type {import("uplot") | null} */
let plot = null;
let scales = { unit: "", logX: false, logY: false };

/** Until the user chooses, the intensity is logarithmic if the bins are. */
let untouched = true;

/** @param {string} name */
const colour = (name) => () => getComputedStyle(holder).getPropertyValue(name);

/** @param {unknown} _ @param {number | null} value */
const digits = (_, value) => (value == null ? "–" : value.toPrecision(4));

/** @param {unknown} _ @param {number | null} x */
function position(_, x) {
  const q = x && { q: x, q_nm: x / 10 }[scales.unit];
  return digits(_, x) + (q ? ` (${((2 * Math.PI) / q).toFixed(2)} Å)` : "");
}

/** Three decimals, which is all that the library writes, are too few for small intensities. @param {unknown} _ @param {(number | null)[]} ticks */
const labels = (_, ticks) => ticks.map((tick) => (tick == null ? "" : d3.format(tick && Math.abs(tick) < 1e-3 ? "~e" : "~g")(tick)));

/** Gives decades, and 2 and 5 times them if they are few. @param {unknown} _ @param {unknown} _axis @param {number} min @param {number} max */
function logTicks(_, _axis, min, max) {
  if (!(max >= 10 * min)) return d3.ticks(min, max, 5);
  const [first, last] = [Math.floor(Math.log10(min)), Math.ceil(Math.log10(max))];
  const multiples = max > 500 * min ? [1] : [1, 2, 5];
  const powers = d3.range(first, last + 1, Math.floor((last - first) / 7) + 1);
  return powers
    .flatMap((power) => multiples.map((multiple) => Number(`${multiple}e${power}`)))
    .filter((tick) => tick >= min && tick <= max);
}

function newPlot() {
  const rule = { stroke: colour("--rule"), width: 1 };
  const axis = { stroke: colour("--faint"), grid: rule, ticks: rule, font: "11px system-ui, sans-serif", values: labels };
  /** @type {import("uplot").Axis} */
  const log = { splits: logTicks, filter: (_, ticks) => ticks };
  const bound = { class: "bound", width: 0, points: { show: false } };
  /** @type {import("uplot").Options} */
  const options = {
    width: holder.clientWidth,
    height,
    scales: { x: { time: false, ...(scales.logX && { distr: 3, range: (_, min, max) => [min, max] }) }, y: { distr: scales.logY ? 3 : 1 } },
    cursor: { y: false },
    axes: [
      { ...axis, size: 30, grid: { show: false }, ...(scales.logX && log) },
      { ...axis, ...(scales.logY && log) },
    ],
    series: [
      { label: axisNames[scales.unit] ?? scales.unit, value: position },
      { label: "mean of all", stroke: colour("--faint"), width: 1.5, value: digits },
      { label: "this frame", stroke: colour("--accent"), width: 1.5, value: withError },
      bound,
      bound,
    ],
    bands: [{ series: [3, 4], fill: "#e0712b40" }],
  };
  return new uPlot(options, [[], [], [], [], []], holder);
}

/** @param {import("uplot")} plot @param {number | null} value @param {number} _ @param {number | null} at */
function withError(plot, value, _, at) {
  const upper = at == null ? null : plot.data[3][at];
  return digits(plot, value) + (value != null && upper != null ? ` ± ${(upper - value).toPrecision(2)}` : "");
}

/**
 * Returns the axis, and the intensities plus each of some multiples of their errors.
 * @param {Profile | null | undefined} profile
 * @param {number[]} multiples
 * @returns {import("uplot").AlignedData}
 */
function columnsOf(profile, multiples) {
  if (profile?.unit !== scales.unit || Boolean(profile.log) !== scales.logX) return [[], ...multiples.map(() => [])];
  const { min, max, log, mean, error } = profile;
  const along = (log ? d3.scaleLog() : d3.scaleLinear()).domain([min, max]);
  const least = scales.logY ? (d3.min(mean, (value) => (value && value > 0 ? value : undefined)) ?? Infinity) : -Infinity;
  /** @param {number} multiple */
  const column = (multiple) =>
    mean.map((value, bin) => {
      const offset = multiple && error?.[bin];
      return value == null || value < least || offset == null ? null : Math.max(value + multiple * offset, least);
    });
  return [mean.map((_, bin) => along.invert((bin + 0.5) / mean.length)), ...multiples.map(column)];
}

/** @param {import("uplot")} plot */
const wholeRange = ({ data: [x] }) => ({ min: x[0], max: x[x.length - 1] });

function update() {
  clearTimeout(timer);
  timer = 0;
  const own = shown.value?.profile;
  /** @type {Profile | null} */
  const mean = known.value.mean ? JSON.parse(known.value.mean) : null;
  const first = own ?? mean;
  section.hidden = !first;
  if (!first) return;
  if (untouched) logIntensity.checked = Boolean(first.log);
  const wanted = { unit: first.unit, logX: Boolean(first.log), logY: logIntensity.checked };
  const { min = 0, max = 0 } = plot?.scales.x ?? {};
  const zoomed =
    plot && scales.unit === wanted.unit && scales.logX === wanted.logX && (min > wholeRange(plot).min || max < wholeRange(plot).max);
  if (!plot || JSON.stringify(scales) !== JSON.stringify(wanted)) {
    plot?.destroy();
    scales = wanted;
    plot = newPlot();
  }
  plot.setData(uPlot.join([columnsOf(mean, [0]), columnsOf(own, [0, 1, -1])]));
  if (zoomed) plot.setScale("x", { min, max });
}

logIntensity.onchange = () => {
  untouched = false;
  update();
};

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
  const [width, whole] = [now.over.clientWidth, wholeRange(now)];
  const left = (now.cursor.left ?? -1) < 0 ? width / 2 : (now.cursor.left ?? 0);
  const move = (/** @type {number} */ by) => () => now.setCursor({ left: clamp(left + by * (event.shiftKey ? 1 : 8), 0, width), top: 1 });
  const zoom = (/** @type {number} */ by) => () => {
    const [min, max] = [0, width].map((edge) => clamp(now.posToVal(left + (edge - left) / by, "x"), whole.min, whole.max));
    now.setScale("x", { min, max });
  };
  onKey(event, {
    ArrowLeft: move(-1),
    ArrowRight: move(1),
    "+": zoom(2),
    "=": zoom(2),
    "-": zoom(1 / 2),
    0: () => now.setScale("x", whole),
  });
};
