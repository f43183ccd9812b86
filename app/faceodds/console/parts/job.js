// Following work that the service does in the background.

import { fill, h } from "../lib/dom.js";
import { pause } from "../lib/tasks.js";
import { actions } from "./controls.js";

const FIRST_PAUSE_MILLISECONDS = 200;
const LONGEST_PAUSE_MILLISECONDS = 2000;

/** Shows its progress in `place`, and gives the job once it is over. `doing` is a word like "Checking". */
export async function followJob({ session, signal }, place, route, job, doing, ...buttons) {
  const bar = h("progress", { "aria-label": "Progress" });
  const status = h("h2");
  const card = h("div.card.stack", null, status, bar, h("p.lead", null, "Searches go on meanwhile, and you may leave this page."), actions(buttons));
  for (let wait = FIRST_PAUSE_MILLISECONDS; !job.finished_at; wait = Math.min(1.5 * wait, LONGEST_PAUSE_MILLISECONDS)) {
    if (!place.contains(card)) fill(place, card);
    fill(status, job.state === "queued" ? "Waiting for its turn…" : `${doing}… ${Math.floor(100 * job.progress)}%`);
    bar.value = job.progress;
    await pause(wait, signal);
    job = await session.api.get(route, {}, signal);
  }
  return job;
}
