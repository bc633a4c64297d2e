// Small helpers for the document. Text is only ever added as text.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {{ new (): T }} type
 * @param {ParentNode | null} [within]
 * @returns {T}
 */
export function find(selector, type, within = document) {
  const found = within?.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page lacks ${selector}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/**
 * Listens for the events of elements that refreshes add and remove.
 * @template {keyof DocumentEventMap} Type
 * @param {Type} type
 * @param {string} selector
 * @param {(target: HTMLElement | SVGElement, event: DocumentEventMap[Type]) => void} listener
 */
export function listen(type, selector, listener) {
  document.addEventListener(type, (event) => {
    const target = event.target instanceof Element ? event.target.closest(selector) : null;
    if (target instanceof HTMLElement || target instanceof SVGElement) listener(target, event);
  });
}

/**
 * Does what a key stands for, in place of the browser. Shortcuts stay the browser's.
 * @param {KeyboardEvent} event
 * @param {Record<string, () => void>} actions
 */
export function onKey(event, actions) {
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
}

/** Leaves text that is the same alone, so that it stays selected and is not read out again. @param {Element} target @param {string} text */
export function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** Where a pointer is, in the units of a drawing. @param {Element} svg @param {MouseEvent} event */
export function pointIn(svg, event) {
  const matrix = svg instanceof SVGGraphicsElement ? svg.getScreenCTM() : null;
  // A click has whole coordinates, and must land where the pointer said it would.
  return new DOMPoint(Math.floor(event.clientX), Math.floor(event.clientY)).matrixTransform(matrix?.inverse());
}

/** @param {number} number */
export const grouped = (number) => number.toLocaleString("en", { maximumSignificantDigits: Number.isInteger(number) ? 21 : 5 });

/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
