// Lets a chart against the frame open its frames, and marks the one that is shown.

import { clamp, find, grouped, listen, onKey, pointIn, write } from "./dom.js";
import { open } from "./navigation.js";
import { known, shown } from "./store.js";

const selector = "svg[data-peaks]";

// The plotting area, as in chart.go.
const [left, right, top, bottom] = [48, 548, 10, 150];

/** @typedef {HTMLElement | SVGElement} Chart */
/** A frame, or that with the greatest value of a group. @typedef {{ frame: number, value: number }} Peak */

/** The frame that the cursor of a chart is on. @type {WeakMap<Chart, number>} */
const cursors = new WeakMap();

/** @param {Chart} chart */
const axisOf = ({ dataset }) => d3.scaleLinear([Number(dataset.first), Number(dataset.last)], [left, right]);

/** @param {Chart} chart @returns {Peak[]} */
function peaksOf({ dataset }) {
  return (dataset.peaks ?? "").split(" ").map((text) => {
    const [frame, value] = text.split(":").map(Number.parseFloat);
    return { frame, value };
  });
}

/** A sum is drawn at the middle of its frames. @param {Chart} chart @param {number} frame */
function placeOf(chart, frame) {
  const { span, last } = chart.dataset;
  return axisOf(chart)((frame + Math.min(frame + Number(span) - 1, Number(last))) / 2);
}

/** Of the peaks that are too close to tell apart, takes the highest. @param {Chart} chart @param {MouseEvent} event */
function peakAt(chart, event) {
  const [peaks, { x }] = [peaksOf(chart), pointIn(chart, event)];
  const distances = peaks.map((peak) => Math.abs(placeOf(chart, peak.frame) - x));
  const close = peaks.filter((_, i) => distances[i] < (2 * (right - left)) / chart.clientWidth);
  return d3.greatest(close, (peak) => peak.value) ?? peaks[d3.minIndex(distances)];
}

/** @param {Chart} chart @param {string} line @param {number} [frame] */
function mark(chart, line, frame) {
  find(line, SVGElement, chart).setAttribute("d", frame === undefined ? "" : `M${placeOf(chart, frame)} ${top}V${bottom}`);
}

/** @param {Chart} chart @param {Peak} [peak] */
function point(chart, peak) {
  if (peak) cursors.set(chart, peak.frame);
  mark(chart, ".pointed", peak?.frame);
  const value = peak && !Number.isNaN(peak.value) && chart.dataset.rate === undefined ? `: ${grouped(peak.value)}` : "";
  write(find("output", Element, chart.parentElement), peak ? `frame ${peak.frame}${value}` : "");
}

/** @param {Peak} peak */
const openPeak = ({ frame }) => open({ series_id: known.value.scope, frame });

/** @param {Chart} chart @param {Peak[]} peaks */
function cursorIn(chart, peaks) {
  const frame = cursors.get(chart) ?? shown.value?.ref.frame ?? 0;
  return d3.minIndex(peaks, (peak) => Math.abs(peak.frame - frame));
}

listen("pointermove", selector, (chart, event) => point(chart, peakAt(chart, event)));
listen("click", selector, (chart, event) => {
  const peak = peakAt(chart, event);
  point(chart, peak); // a finger does not hover
  openPeak(peak);
});
listen("pointerout", selector, (chart) => point(chart));
listen("focusout", selector, (chart) => point(chart));
listen("keydown", selector, (chart, event) => {
  const peaks = peaksOf(chart);
  const [at, step] = [cursorIn(chart, peaks), event.shiftKey ? 10 : 1];
  const to = (/** @type {number} */ index) => () => point(chart, peaks[clamp(index, 0, peaks.length - 1)]);
  const highest = to(d3.maxIndex(peaks, (peak) => peak.value));
  const enter = () => openPeak(peaks[at]);
  onKey(event, { ArrowLeft: to(at - step), ArrowRight: to(at + step), ArrowUp: highest, Home: to(0), End: to(peaks.length), Enter: enter });
});

function markShown() {
  const [ref, { scope }] = [shown.value?.frame ?? shown.value?.ref, known.value];
  for (const chart of document.querySelectorAll(selector)) {
    if (!(chart instanceof SVGElement)) continue;
    const [first, last] = axisOf(chart).domain();
    const within = ref && (!scope || ref.series_id === scope) && ref.frame >= first && ref.frame <= last;
    mark(chart, ".chosen", within ? ref.frame : undefined);
  }
}
for (const signal of [shown, known]) signal.watch(markShown);
