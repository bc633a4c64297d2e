// Turns values into colours.

import { clamp, element, find } from "./dom.js";
import { Signal } from "./store.js";

/** Set whenever the colours change. @type {Signal<null>} */
export const restyled = new Signal(null);

const [low, high, reach, automatic, logarithmic] = ["#low", "#high", "#reach", "#automatic", "#logarithmic"].map((id) =>
  find(id, HTMLInputElement),
);
const colours = find("#colours", HTMLSelectElement);

/** @type {Record<string, (share: number) => string>} */
const scales = {
  "dark on white": d3.interpolateRgb("white", "black"),
  "light on black": d3.interpolateRgb("black", "white"),
  viridis: d3.interpolateViridis,
  inferno: d3.interpolateInferno,
};
colours.append(...Object.keys(scales).map((name) => element("option", {}, name)));

const shades = 256;
let palette = new Uint32Array();
let range = { low: 0, high: 1 };
let showMask = true;

/** One count, or what stands for one in a frame of floats. */
let grain = 1;

/** @type {WeakMap<Tile, OffscreenCanvas>} */
let painted = new WeakMap();

/** @type {Tile | null} */
let latest = null;

/** As ImageData holds it. @param {string} colour */
function packed(colour) {
  const { r, g, b } = d3.rgb(colour);
  return new Uint32Array(Uint8ClampedArray.of(r, g, b, 255).buffer)[0];
}

function restyle() {
  const scale = scales[colours.value];
  const masked = !showMask ? scale(0) : onWhite() ? "#c4d6f2" : "#3d5174";
  palette = Uint32Array.from([...d3.quantize(scale, shades), masked, "#e11d48"], packed);
  painted = new WeakMap();
  restyled.set(null);
}

export const onWhite = () => colours.selectedIndex === 0;

/** @param {boolean} wanted */
export function colourMask(wanted) {
  showMask = wanted;
  restyle();
}

/** @param {number} least @param {number} greatest */
function setRange(least, greatest) {
  range = { low: least, high: Math.max(greatest, least + 1e-3 * grain) };
  if (document.activeElement !== low) low.value = `${least}`;
  if (document.activeElement !== high) high.value = `${greatest}`;
  reach.value = `${Math.log2((range.high - range.low) / grain)}`;
  restyle();
}

/** Puts the background of a tile among the first shades, whatever the exposure, unless the user has set the scale. @param {Tile} tile */
export function adapt(tile) {
  latest = tile;
  if (!automatic.checked) return;
  const stride = 2 * Math.floor(tile.values.length / 40000) + 1;
  const sample = tile.values.filter((value, i) => i % stride === 0 && Number.isFinite(value)).sort();
  const [least, bright] = [0.05, 0.98].map((share) => sample[Math.floor(share * sample.length)] ?? 0);
  grain = 1;
  if (!tile.float) return setRange(least, least + Math.ceil(2.5 * Math.max(bright - least, 1)));
  // In a frame that is nearly flat, the first value that stands out sets the scale.
  const above = sample.find((value) => value >= bright && value > least);
  const span = above === undefined ? Math.abs(least) || 1 : 2.5 * (above - least);
  const power = Math.floor(Math.log10(span)) - 2;
  grain = 10 ** power;
  const [from, to] = [Math.floor(least / grain), Math.ceil((least + span) / grain)].map((grains) => Number(`${grains}e${power}`));
  setRange(from, to);
}

/** @param {number} least @param {number} greatest */
function setByHand(least, greatest) {
  automatic.checked = false;
  if (Number.isFinite(least + greatest)) setRange(least, greatest);
}

low.oninput = high.oninput = () => setByHand(low.valueAsNumber, high.valueAsNumber);
reach.oninput = () => setByHand(range.low, Number((range.low + grain * Number((2 ** reach.valueAsNumber).toPrecision(3))).toPrecision(14)));
automatic.onchange = () => latest && adapt(latest);
logarithmic.onchange = colours.onchange = restyle;
restyle();

/** Returns a function from a value to its place in the palette. */
function shading() {
  const [least, span, log] = [range.low, range.high - range.low, logarithmic.checked];
  const factor = (shades - 1) / (log ? Math.log1p(span / grain) : span);
  return (/** @type {number} */ value) => {
    if (Number.isNaN(value)) return shades;
    if (value === Infinity) return shades + 1;
    const above = clamp(value - least, 0, span);
    return Math.round(factor * (log ? Math.log1p(above / grain) : above));
  };
}

/** @param {Tile} tile */
export function paint(tile) {
  let picture = painted.get(tile);
  if (!picture) {
    const [image, shade] = [new ImageData(tile.columns, tile.rows), shading()];
    const pixels = new Uint32Array(image.data.buffer);
    for (let i = 0; i < pixels.length; i++) pixels[i] = palette[shade(tile.values[i])];
    picture = new OffscreenCanvas(tile.columns, tile.rows);
    picture.getContext("2d")?.putImageData(image, 0, 0);
    painted.set(tile, picture);
  }
  return picture;
}

/** Returns the ink that can be read on a value's colour. @param {number} value */
export function inkOn(value) {
  const [r, g, b] = new Uint8Array(palette.buffer, 4 * shading()(value), 3);
  return 0.3 * r + 0.59 * g + 0.11 * b > 140 ? "#000" : "#fff";
}
