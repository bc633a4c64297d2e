// Sends a form's change, with the token if one is needed, and shows the answer.

import { asApiError, send } from "./api.js";
import { find, onKey, write } from "./dom.js";
import { state } from "./store.js";

/** @import { Field } from "./fields.js" */

const token = find("#token", HTMLInputElement);

/** The form that waits for a token. @type {HTMLFormElement | null} */
let unauthorised = null;
token.onkeydown = (event) => onKey(event, { Enter: () => unauthorised?.requestSubmit() });

function showAccess() {
  const stopped = state.value?.state === "stopped";
  const closed = state.value?.changes === "closed" || stopped;
  find("#token-field", HTMLElement).toggleAttribute("hidden", closed || state.value?.changes !== "token");
  const why = stopped ? "The run has stopped." : "This Baton takes none: off loopback it needs BATON_TOKEN, and with workers it cannot.";
  write(find("#closed", Element), closed ? `No changes can be made. ${why}` : "");
  for (const fields of document.querySelectorAll("fieldset")) fields.toggleAttribute("disabled", closed);
}
state.watch(showAccess);

/** @param {HTMLFormElement} form @param {string} text @param {boolean} [bad] */
export function say(form, text, bad = false) {
  Object.assign(find("output", HTMLElement, form), { textContent: text, className: bad ? "bad" : "note" });
}

/**
 * Returns the API's answer, or undefined after showing why there is none.
 * @template T
 * @param {HTMLFormElement} form
 * @param {Field[]} fields those that are sent
 * @param {[method: string, path: string, body?: unknown]} request
 * @returns {Promise<T | null | undefined>}
 */
export async function submit(form, fields, [method, path, body]) {
  if (form.ariaBusy === "true") return undefined;
  if (!/^[ -~]*$/.test(token.value)) return refuse(form, token, "A token has only ASCII characters.");
  form.ariaBusy = "true";
  try {
    return await send(method, path, token.value, body);
  } catch (error) {
    const { status, message, errors } = asApiError(error);
    unauthorised = status === 401 ? form : null;
    if (unauthorised) return refuse(form, token, token.value ? "That is not this Baton's token." : "Give the token first.");
    const complaints = errors.length ? errors : [{ message }];
    const strays = complaints.filter(({ message = "", location = "" }) => {
      const field = status >= 400 && status < 500 && blamed(fields, `${location} ${message}`, status === 422);
      if (field) field.complain(message);
      return !field;
    });
    const texts = strays.map(({ message, location }) => (location ? `${location}: ${message}` : message));
    return refuse(form, fields.find((field) => field.error.textContent)?.input, ["Nothing was changed.", ...texts].join(" "));
  } finally {
    form.ariaBusy = "false";
  }
}

/** Returns the field that a complaint names, or else the only one if a value is at fault. @param {Field[]} fields @param {string} text @param {boolean} invalid */
function blamed(fields, text, invalid) {
  const words = new Set(text.split(/\W+/));
  const named = fields.filter(({ path }) => words.has(path[path.length - 1]));
  return d3.greatest(named, ({ path }) => path.filter((key) => words.has(key)).length) ?? (invalid && fields.length === 1 && fields[0]);
}

/** @param {HTMLFormElement} form @param {HTMLElement | undefined} input @param {string} text */
function refuse(form, input, text) {
  say(form, text, true);
  for (let group = input?.closest("details"); group; group = group.parentElement?.closest("details")) group.open = true;
  input?.focus();
  return undefined;
}
