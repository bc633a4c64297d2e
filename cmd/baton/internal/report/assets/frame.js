// Fetches the chosen frame, and says what it is or why it cannot be shown.

import { asApiError, get, getTile, oneAtATime, seriesOf } from "./api.js";
import { find, grouped, write } from "./dom.js";
import { chosen, following, known, shown, state } from "./store.js";
import { visibleArea } from "./view.js";

const viewer = find("#viewer", HTMLElement);

const load = oneAtATime(async () => {
  const ref = chosen.value;
  if (!ref) return;
  viewer.ariaBusy = "true";
  // Pixels and overlays arrive together, so that those of two frames are never mixed.
  shown.set(await fetchFrame(ref));
  viewer.ariaBusy = "false";
});

/** @param {Ref} ref @returns {Promise<Shown>} */
async function fetchFrame(ref) {
  try {
    /** @type {Frame} */
    const frame = await get(`frames/${ref.frame}`, seriesOf(ref));
    if (frame.status !== "ok") {
      return { ref, frame, message: `Frame ${frame.frame} ${frame.status === "failed" ? "has" : "is"} ${frame.status}: ${frame.cause}` };
    }
    return { ref, frame, profile: frame.profile, tile: await getTile(frame, visibleArea(frame)) };
  } catch (error) {
    const { status, message } = asApiError(error);
    if (status === 410) {
      const why = state.value?.live ? "Of a stream, Baton keeps only the latest, as far as --viewer-memory goes." : `(${message})`;
      return { ref, profile: await profileInLine(ref), message: `The pixels of frame ${ref.frame} are no longer held. ${why}` };
    }
    const coming = state.value?.state !== "stopped";
    if (status === 404) return { ref, retry: coming, message: `There is no frame ${ref.frame}${coming ? " yet" : ""}.` };
    return { ref, retry: status === 0 || status === 429, message: `Frame ${ref.frame} cannot be shown: ${message}` };
  }
}

/** @param {Ref} ref @returns {Promise<Profile | undefined>} */
async function profileInLine(ref) {
  /** @type {{ results: Line[] } | null} */
  const answer = await get("results", { ...seriesOf(ref), from: ref.frame, to: ref.frame + 1, limit: 1 }).catch(() => null);
  const profile = answer?.results[0]?.profile;
  return profile && { ...profile, mean: profile.mean ?? profile.sum.map((sum, i) => (profile.count[i] ? sum / profile.count[i] : null)) };
}

chosen.watch(load);
state.watch(() => shown.value?.retry && !document.hidden && load());

/** @param {number} count @param {string} thing */
const counted = (count, thing) => `${grouped(count)} ${thing}${count === 1 ? "" : "s"}`;

/** @param {Frame} frame */
function detailsOf(frame) {
  const lattices = new Set(frame.predictions.map((prediction) => prediction.lattice)).size;
  const { scope, searched } = known.value;
  return [
    frame.hit ? "hit" : searched && following.value === "hit" && "no hit yet",
    searched && counted(frame.spots.length, "spot"),
    lattices && counted(lattices, "lattice"),
    scope && frame.series_id < scope && "of an earlier series",
    frame.settings !== state.value?.settings && `settings version ${frame.settings}`,
  ];
}

function caption() {
  if (!shown.value) return;
  const { ref, frame, tile, message } = shown.value;
  const summed = frame?.summed ?? 0;
  const name = frame && summed > 1 ? `Frames ${frame.frame}–${frame.frame + summed - 1}, summed` : `Frame ${(frame ?? ref).frame}`;
  write(find("#caption", Element), name);
  write(find("#details", Element), frame && tile ? detailsOf(frame).filter(Boolean).join(" · ") : "");
  write(find("#message", Element), message ?? "");
}
for (const signal of [shown, state]) signal.watch(caption);
