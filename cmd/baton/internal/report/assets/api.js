// Requests to Baton's API. URLs are relative, so that the page works behind a proxy.

/** The longest wait for an answer, in milliseconds. */
export const patience = 15000;

/** The status of an ApiError is 0 if no answer came. */
export class ApiError extends Error {
  /** @param {number} status @param {Problem} problem */
  constructor(status, problem) {
    super(problem.detail ?? `Baton answered ${status}`);
    this.status = status;
    this.errors = problem.errors ?? [];
  }
}

/** @param {unknown} error */
export function asApiError(error) {
  if (error instanceof ApiError) return error;
  throw error;
}

/** @returns {never} */
function unanswered() {
  throw new ApiError(0, { detail: "Baton does not answer" });
}

/** @param {string} path @param {Record<string, number | undefined>} query @param {RequestInit} [options] */
async function request(path, query, options) {
  const search = new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]])));
  const url = `api/v1/${path}${search.size ? `?${search}` : ""}`;
  const response = await fetch(url, { cache: "no-store", signal: AbortSignal.timeout(patience), ...options }).catch(unanswered);
  if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => ({})));
  return response;
}

/** @template T @param {string} path @param {Record<string, number | undefined>} [query] @returns {Promise<T>} */
export async function get(path, query = {}) {
  return (await request(path, query)).json().catch(unanswered);
}

/** @template T @param {string} method @param {string} path @param {string} token @param {unknown} [body] @returns {Promise<T | null>} */
export async function send(method, path, token, body) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await request(path, {}, { method, headers, body: JSON.stringify(body) });
  return response.status === 204 ? null : response.json().catch(unanswered);
}

/** Fetches a part of the page, or gives null. @param {string} url */
export const getText = (url) =>
  fetch(url, { signal: AbortSignal.timeout(patience) })
    .then((response) => (response.ok ? response.text() : null))
    .catch(() => null);

/** @param {Ref} ref */
export const seriesOf = (ref) => ({ series: ref.series_id || undefined });

/** @param {Ref} ref @param {Area} area @returns {Promise<Tile>} */
export async function getTile(ref, area) {
  const response = await request(`frames/${ref.frame}/pixels`, { ...seriesOf(ref), ...area });
  const [bytes, float] = [await response.arrayBuffer().catch(unanswered), response.headers.get("Baton-Type") === "float32"];
  const values = float ? new Float32Array(bytes) : fromCounts(new Int32Array(bytes));
  return { ...area, columns: Math.ceil(area.width / area.bin), rows: Math.ceil(area.height / area.bin), values, float };
}

/** Marks bad and saturated pixels as floats do. @param {Int32Array} counts */
function fromCounts(counts) {
  const values = new Float64Array(counts);
  for (let i = 0; i < counts.length; i++) {
    if (counts[i] === -(2 ** 31)) values[i] = NaN;
    else if (counts[i] === 2 ** 31 - 1) values[i] = Infinity;
  }
  return values;
}

/**
 * Returns a function that starts a task, or has it run once more when it ends. A slow server thus gets one request at a time.
 * @param {() => Promise<void>} task
 */
export function oneAtATime(task) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await task();
      }
    } finally {
      running = false;
    }
  };
}
