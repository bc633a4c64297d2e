// Makes the fields of a form from a JSON schema, and reads them back.

import { get } from "./api.js";
import { element } from "./dom.js";

/** @type {Record<string, Schema> | null} */
let schemas = null;

/** Returns one of those in the API's description. @param {string} name */
export async function schemaNamed(name) {
  /** @type {{ components: { schemas: Record<string, Schema> } } | null} */
  const description = schemas ? null : await get("openapi.json");
  schemas ??= description?.components.schemas ?? {};
  return schemas[name] ?? {};
}

/** Follows a reference, and takes the first of several forms. @param {Schema} schema @returns {Schema} */
export const resolved = (schema) => ({ ...schemas?.[schema.$ref?.split("/").pop() ?? ""], ...schema.anyOf?.[0], ...schema });

/** @param {Schema} [schema] */
const typeOf = (schema) => [schema?.type].flat().find((type) => type !== "null");

/** @param {Schema} [schema] */
const isNumber = (schema) => ["number", "integer"].includes(typeOf(schema) ?? "");

/** What is no number is sent as it is, so that the API says what is wrong. @param {string} text */
const numberOr = (text) => (text.trim() && Number.isFinite(Number(text)) ? Number(text) : text);

/** How a value is written in a field, and read from it. @typedef {{ write(value: unknown): string, read(text: string): unknown }} Form */

/** @param {Schema} schema @returns {Form} */
function formOf(schema) {
  const items = typeOf(schema) === "array" && schema.items ? resolved(schema.items) : undefined;
  /** @param {string} between @returns {(value: unknown) => string} */
  const joined = (between) => (value) => [value].flat().join(between);
  if (isNumber(schema)) return { write: String, read: numberOr };
  if (typeOf(schema) === "boolean") return { write: String, read: (text) => text === "true" };
  if (typeOf(schema) === "string") return { write: String, read: String };
  if (isNumber(items)) return { write: joined(", "), read: (text) => text.split(/[\s,]+/).map(numberOr) };
  if (typeOf(items) === "string") return { write: joined("\n"), read: (text) => text.split(/\s*\n\s*/) };
  return { write: (value) => JSON.stringify(value), read: jsonOr };
}

/** @param {string} text @returns {unknown} */
function jsonOr(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** @param {Schema} schema */
function inputFor(schema) {
  if (schema.enum) return element("select", {}, ...schema.enum.flatMap((value) => (value === null ? [] : element("option", {}, value))));
  if (typeOf(schema) === "boolean") return element("input", { type: "checkbox" });
  const lines = typeOf(schema) === "array" && !isNumber(schema.items);
  return lines ? element("textarea", { rows: 2, spellcheck: false }) : element("input", { spellcheck: false });
}

/** @param {Schema} schema */
function helpOf({ description = "", minimum, maximum }) {
  if (minimum !== undefined && maximum !== undefined) return `${description} From ${minimum} to ${maximum}.`;
  if (minimum !== undefined) return `${description} At least ${minimum}.`;
  return maximum === undefined ? description : `${description} At most ${maximum}.`;
}

/** A Field edits the value at a path. It knows whether the user has changed it. */
export class Field {
  #stored = "";

  /** @param {string[]} path @param {Schema} schema @param {Form} [form] */
  constructor(path, schema, form = formOf(schema)) {
    this.path = path;
    this.form = form;
    const id = `field-${path.join("-")}`;
    this.input = Object.assign(inputFor(schema), { id, name: path.join(".") });
    if (schema.default != null) this.input.setAttribute("placeholder", form.write(schema.default));
    this.input.setAttribute("aria-describedby", `${id}-help ${id}-error`);
    this.error = element("span", { id: `${id}-error`, className: "bad", role: "alert" });
    const help = element("span", { id: `${id}-help`, className: "note" }, helpOf(schema));
    this.row = element("div", { className: "field" }, element("label", { htmlFor: id }, path.at(-1) ?? ""), this.input, help, this.error);
    this.input.addEventListener("input", () => this.#mark());
    this.#stored = this.text;
  }

  get text() {
    return this.input instanceof HTMLInputElement && this.input.type === "checkbox" ? `${this.input.checked}` : this.input.value.trim();
  }

  set text(text) {
    if (this.input instanceof HTMLInputElement && this.input.type === "checkbox") this.input.checked = text === "true";
    else if (this.input.value !== text) this.input.value = text;
  }

  get changed() {
    return this.text !== this.#stored;
  }

  /** An empty field is null, which stands for the default. */
  get value() {
    return this.text ? this.form.read(this.text) : null;
  }

  /** Takes its value from a whole document, but leaves what the user has typed. @param {unknown} document */
  store(document) {
    const value = this.path.reduce((within, key) => Object(within)[key], document);
    const typed = this.changed;
    const none = this.input.type === "checkbox" ? "false" : "";
    this.#stored = value == null ? none : this.form.write(value);
    if (!typed) this.text = this.#stored;
    this.#mark();
  }

  discard() {
    this.text = this.#stored;
    this.complain("");
    this.#mark();
  }

  /** @param {string} message */
  complain(message) {
    this.error.textContent = message;
    this.input.ariaInvalid = `${Boolean(message)}`;
  }

  #mark() {
    this.row.classList.toggle("changed", this.changed);
  }
}

/** Puts the values of fields into one document. @param {Field[]} fields */
export function documentOf(fields) {
  /** @type {Record<string, unknown>} */
  const document = {};
  for (const { path, value } of fields) {
    let within = document;
    for (const key of path.slice(0, -1)) {
      if (!Object.hasOwn(within, key)) within[key] = {};
      within = Object(within[key]);
    }
    within[path[path.length - 1]] = value;
  }
  return document;
}
