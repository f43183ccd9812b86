// Sends many photos and accounts for each. What an outage or the user interrupts can be resumed.

import { bold, fill, h, whenNear } from "../lib/dom.js";
import { lanes } from "../lib/tasks.js";
import { count, number } from "../lib/words.js";
import { actions, button } from "./controls.js";
import { notice, toast } from "./feedback.js";
import { icon } from "./icons.js";
import { checkSize } from "./picture.js";

const AT_ONCE = 4;
// No later photo would fare better.
const FATAL = ["invalid_key", "role_too_low", "unknown_gallery", "unknown_person"];
const OUTCOMES = { known: "there already", empty: "with no face", refused: "not added" };

/**
 * Each photo has a `file`, `where` it came from, and `picture()`. Those of one `lane` go in order.
 *
 * `send(photo)` gives its `outcome` ("added" or one of OUTCOMES) and perhaps a `remark`.
 * `remedy(photo, problem, resend)` gives what the user can do about a refusal. `resend` takes photos.
 */
export function sendingProgress({ session }, dialog, photos, { send, remedy }) {
  const bar = h("progress", { max: photos.length, value: 0, "aria-label": "Photos sent" });
  const summary = h("p", { role: "status" });
  const trouble = h("div");
  const remarks = h("ul.remarks", { tabindex: 0, "aria-label": "Remarks" });
  const stop = button("Stop", () => (isStopping = true));
  const resume = button("Resume", () => void run(), { kind: "primary" });
  const close = button("", () => dialog.close());
  const rows = new Map();
  const inLane = lanes(AT_ONCE);
  let isStopping = false;
  let running = null;

  const tally = (outcome) => photos.filter((photo) => photo.outcome === outcome).length;

  function account() {
    const parts = Object.entries(OUTCOMES).map(([outcome, words]) => tally(outcome) && `${number(tally(outcome))} ${words}`);
    const unsent = !running && tally(undefined) && `${number(tally(undefined))} not sent`;
    return [`${number(tally("added"))} of ${count(photos.length, "photo")} added`, ...parts, unsent].filter(Boolean).join(" · ");
  }

  function update() {
    const unsent = tally(undefined);
    bar.value = photos.length - unsent;
    fill(summary, account());
    stop.hidden = !running;
    close.hidden = Boolean(running);
    resume.hidden = Boolean(running) || !unsent;
    fill(close, unsent ? "Close" : "Done").className = unsent ? "plain" : "primary";
    if (!document.activeElement.checkVisibility() || !dialog.element.contains(document.activeElement)) [stop, resume, close].find((one) => !one.hidden).focus();
  }

  function addRow(photo, tone, ...content) {
    const picture = h("div", null, h("span.thumb", null, icon("photo")));
    // What the service cannot read has no picture, and the row says why.
    whenNear(picture, () => photo.picture().then((found) => fill(picture, found.thumbnail()), () => {}));
    rows.set(photo, remarks.appendChild(h(`li.${tone}`, null, picture, h("div", null, bold(photo.where), content))));
  }

  async function attempt(photo) {
    try {
      checkSize(session, photo.file);
      const { outcome, remark } = await send(photo);
      Object.assign(photo, { outcome, problem: null });
      rows.get(photo)?.remove();
      if (remark) addRow(photo, remark.tone, h("p", null, remark.words));
    } catch (problem) {
      if (problem.name !== "Problem") throw problem;
      if (problem.isPassing || FATAL.includes(problem.code)) {
        isStopping = true;
        fill(trouble, notice("bad", problem.message));
      } else {
        Object.assign(photo, { outcome: "refused", problem });
        rows.get(photo)?.remove();
        addRow(photo, "bad", remedy?.(photo, problem, resend) ?? h("p", null, problem.message));
      }
    }
    update();
  }

  async function resend(some) {
    fill(trouble);
    for (const photo of some) await attempt(photo);
  }

  function run() {
    isStopping = false;
    fill(trouble);
    const unsent = photos.filter((photo) => !photo.outcome);
    const sendAll = async (some) => {
      for (const photo of some) if (!isStopping && !dialog.signal.aborted) await attempt(photo);
    };
    const queues = [...Map.groupBy(unsent, (photo) => photo.lane ?? photo).values()];
    running = Promise.all(queues.map((some) => inLane(() => sendAll(some)))).finally(() => {
      running = null;
      if (!dialog.signal.aborted) update();
    });
    update();
  }

  // The first Escape only stops, so that the user sees how far it got.
  dialog.element.addEventListener("cancel", (event) => {
    if (running && !isStopping) event.preventDefault();
    isStopping = true;
  });
  addEventListener("beforeunload", (event) => running && event.preventDefault(), { signal: dialog.signal });

  const finished = dialog.closed.then(async () => {
    await running;
    toast(tally(undefined) || tally("refused") ? "warn" : "good", account());
  });
  return { element: h("div.stack", null, bar, summary, trouble, remarks, actions(stop, close, resume)), start: run, finished };
}
