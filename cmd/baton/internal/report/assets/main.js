// Starts the live page, and polls. A stream of events would use up one of the six connections that a browser allows for all its tabs.

import "./charts.js";
import "./earlier.js";
import "./frame.js";
import "./grid.js";
import "./navigation.js";
import "./next.js";
import "./planes.js";
import "./profile.js";
import "./readout.js";
import "./settings.js";
import "./status.js";
import { asApiError, get, oneAtATime } from "./api.js";
import { readKnown, refresh } from "./refresh.js";
import { connected, recent, state } from "./store.js";

const pollEvery = 1000;

const pollFrames = oneAtATime(async () => {
  try {
    recent.change(await get("frames"));
  } catch (error) {
    asApiError(error); // the next poll says so
  }
});

/**
 * Between series, only the state is asked for, and the rest at every tenth poll.
 * That begins some polls after a change, since a rendering may be a second old.
 */
const [settling, restingEvery] = [3, 10];
let unchanged = 0;

const poll = oneAtATime(async () => {
  try {
    /** @type {State} */
    const now = await get("state");
    const resting = connected.value && now.state !== "running" && JSON.stringify(now) === JSON.stringify(state.value);
    unchanged = resting ? unchanged + 1 : 0;
    if (unchanged < settling || unchanged % restingEvery === 0) {
      if (!document.hidden) pollFrames();
      // The server goes soon after it has stopped, so even a hidden tab keeps up with the page.
      await refresh(now.state === "stopped");
    }
    connected.change(true);
    state.set(now);
  } catch (error) {
    asApiError(error);
    connected.change(false);
  }
});

readKnown();
poll();
setInterval(poll, pollEvery);
document.addEventListener("visibilitychange", () => {
  unchanged = 0;
  poll();
});
