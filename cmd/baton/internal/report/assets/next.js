// The form that names a stream's next series, and gives its grid.

import { asApiError, get, oneAtATime } from "./api.js";
import { say, submit } from "./change.js";
import { find, write } from "./dom.js";
import { documentOf, Field, resolved, schemaNamed } from "./fields.js";
import { state } from "./store.js";

/** @typedef {{ name?: string, grid?: { columns: number, rows?: number } }} Plan */

const details = find("#next-series", HTMLDetailsElement);
const form = find("#next-form", HTMLFormElement);

/** @type {Field[]} */
let fields = [];

/** Motors are written "x=1.5, y=-2". @type {import("./fields.js").Form} */
const motors = {
  write: (value) => Array.from(Object.entries(Object(value)), ([name, at]) => `${name}=${at}`).join(", "),
  read(text) {
    const pairs = text.split(",").map((pair) => pair.split("=").map((part) => part.trim()));
    const sound = pairs.every((pair) => pair.length === 2 && pair[1] && Number.isFinite(Number(pair[1])));
    return sound ? Object.fromEntries(pairs.map(([name, at]) => [name, Number(at)])) : text;
  },
};

/** @param {Schema} grid */
function fieldsOf(grid) {
  /** @param {string} name @param {Schema} [more] @param {typeof motors} [form] */
  const of = (name, more, form) => new Field(["grid", name], { ...resolved(grid.properties?.[name] ?? {}), ...more }, form);
  return [
    new Field(["name"], { type: "string", description: "Its results go to NAME.h5, in Baton's folder." }),
    of("columns", { description: "Of a grid scan. Leave it empty for none." }),
    of("rows"),
    of("direction", { enum: ["", "rows", "columns"] }),
    of("snake"),
    of("origin", { description: "Where each motor stands at the centre of the first cell, such as x=1.5, y=-2." }, motors),
    of("column_step", { description: "How far each moves from one column to the next, such as x=0.01." }, motors),
    of("row_step", { description: "How far each moves from one row to the next, such as y=-0.01." }, motors),
    of("angle"),
    of("sample"),
  ];
}

/** @param {Plan} plan */
function take(plan) {
  for (const field of fields) field.store(plan);
  const grid = plan.grid && `a grid of ${plan.grid.columns} ${plan.grid.rows ? `× ${plan.grid.rows}` : "columns"}`;
  const [planned, text] = [find("#planned", Element), [plan.name, grid].filter(Boolean).join(", ")];
  if (planned.textContent !== text) say(form, ""); // what it said was of another plan
  write(planned, text);
}

// A series that starts uses the plan up, and other programs may set one.
const load = oneAtATime(async () => {
  try {
    if (!fields.length) {
      fields = fieldsOf(await schemaNamed("Grid"));
      find("#next-fields", Element).append(...fields.map((field) => field.row));
    }
    take(await get("next-series"));
  } catch (error) {
    if (asApiError(error).status === 404) take({});
  }
});

details.ontoggle = load;
state.watch((now) => {
  details.toggleAttribute("hidden", !now?.live);
  if (!document.hidden && (details.open || find("#planned", Element).textContent)) load();
});

/** @param {Field[]} sent @param {Parameters<typeof submit>[2]} request @param {string} done */
async function change(sent, request, done) {
  for (const field of fields) field.complain("");
  if ((await submit(form, sent, request)) === undefined) return;
  for (const field of fields) field.discard();
  await load();
  say(form, done);
}

form.onsubmit = (event) => {
  event.preventDefault();
  const filled = fields.filter(({ value }) => value !== null && value !== false);
  change(filled, ["PUT", "next-series", documentOf(filled)], "Set, for the next series to start.");
};

form.onreset = (event) => {
  event.preventDefault();
  change([], ["DELETE", "next-series"], "Cleared.");
};
