// Says when Baton cannot be reached. Its own states come with the server's sections.

import { find, write } from "./dom.js";
import { connected, known, state } from "./store.js";

const notice = find("#connection", HTMLElement);
const title = document.title;

function show() {
  const stopped = state.value?.state === "stopped";
  document.body.classList.toggle("unreached", !connected.value && !stopped);
  if (connected.value) write(notice, "");
  else if (stopped) write(notice, "Baton has exited, and this is its final page. It will pick up another that starts on this port.");
  else write(notice, "Not connected: Baton does not answer, so this page may be out of date.");
  const word = connected.value || stopped ? state.value?.state : "not connected";
  write(find("title", Element), word && word !== "running" ? `(${word}) ${title}` : title);
}

for (const signal of [connected, known, state]) signal.watch(show);
