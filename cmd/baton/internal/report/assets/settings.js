// The form of the settings, which is made from the API's description of them.

import { asApiError, get, oneAtATime } from "./api.js";
import { say, submit } from "./change.js";
import { element, find, write } from "./dom.js";
import { documentOf, Field, resolved, schemaNamed } from "./fields.js";
import { state } from "./store.js";

/** @typedef {{ version: number }} Settings */

const details = find("#settings", HTMLDetailsElement);
const form = find("#settings-form", HTMLFormElement);

/** @type {Field[]} */
const fields = [];

/** That of the values in the fields. */
let version = -1;

/** Deeper settings are edited as JSON. */
const deepest = 3;

/** @param {Schema} group @param {string[]} path @returns {HTMLElement[]} */
function rowsOf(group, path) {
  const rows = Object.entries(group.properties ?? {}).flatMap(
    /** @returns {HTMLElement[]} */ ([name, reference]) => {
      const [schema, at] = [resolved(reference), [...path, name]];
      if (schema.readOnly || (!path.length && name === "version")) return [];
      const isGroup = schema.properties || schema.additionalProperties === false; // a module may have no settings
      if (!isGroup || at.length > deepest) {
        const field = new Field(at, schema);
        fields.push(field);
        return [field.row];
      }
      const within = rowsOf(schema, at);
      const summary = element("summary", {}, name, " ", element("span", { className: "note" }, schema.description ?? ""));
      return within.length ? [element("details", { id: `group-${at.join("-")}` }, summary, ...within)] : [];
    },
  );
  return d3.sort(rows, (row) => row instanceof HTMLDetailsElement);
}

/** @param {Settings} settings */
function take(settings) {
  if (settings.version < version) return;
  version = settings.version;
  for (const field of fields) field.store(settings);
}

const load = oneAtATime(async () => {
  if (!details.open || (fields.length && version >= (state.value?.settings ?? 0))) return;
  try {
    /** @type {[Schema, Settings]} */
    const [schema, settings] = await Promise.all([schemaNamed("Settings"), get("settings")]);
    if (!fields.length) {
      find("#groups", Element).replaceChildren(...rowsOf(schema, []));
      say(form, "");
    }
    take(settings);
  } catch (error) {
    say(form, asApiError(error).message, true);
  }
});

details.ontoggle = load;
state.watch((now) => {
  write(find("#version", Element), `version ${now?.settings}`);
  if (!document.hidden) load();
});

form.onsubmit = async (event) => {
  event.preventDefault();
  for (const field of fields) field.complain("");
  const sent = new Map(fields.filter((field) => field.changed).map((field) => [field, field.text]));
  if (!sent.size) return say(form, "No setting differs.");
  /** @type {Settings | null | undefined} */
  const settings = await submit(form, [...sent.keys()], ["PATCH", "settings", documentOf([...sent.keys()])]);
  if (!settings) return;
  for (const [field, text] of sent) if (field.text === text) field.discard();
  take(settings);
  say(form, `Applied, as version ${settings.version}.`);
};

form.onreset = (event) => {
  event.preventDefault();
  for (const field of fields) field.discard();
  say(form, "");
};
