// What the parts of the page share.

/** @template T */
export class Signal {
  /** @type {((value: T) => void)[]} */
  #watchers = [];

  /** @param {T} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {T} value */
  set(value) {
    this.value = value;
    for (const watcher of this.#watchers) watcher(value);
  }

  /** Sets a value only if it differs. @param {T} value */
  change(value) {
    if (JSON.stringify(value) !== JSON.stringify(this.value)) this.set(value);
  }

  /** @param {(value: T) => void} watcher */
  watch(watcher) {
    this.#watchers.push(watcher);
  }
}

/** Baton's last answer, set at each poll. */
export const state = new Signal(/** @type {State | null} */ (null));

export const connected = new Signal(true);

/** Set after each refresh of the server's sections. */
export const known = new Signal(/** @type {Known} */ ({ run: "", scope: 0, searched: false, best: null, mean: "" }));

export const recent = new Signal(/** @type {Recent} */ ({ frames: [], hits: [] }));

/** What chooses the frame, if not the user. */
export const following = new Signal(/** @type {"hit" | "frame" | "best" | null} */ (null));

export const chosen = new Signal(/** @type {Ref | null} */ (null));

export const shown = new Signal(/** @type {Shown | null} */ (null));
