// The dialog for many photos: choose them, look them over, then watch them go.

import { fill, h } from "../lib/dom.js";
import { photosAmong } from "../lib/files.js";
import { lanes, once } from "../lib/tasks.js";
import { count } from "../lib/words.js";
import { actions, button } from "./controls.js";
import { notice, openDialog } from "./feedback.js";
import { photosZone } from "./photo-input.js";
import { Picture } from "./picture.js";
import { sendingProgress } from "./sending.js";

const PREVIEW_SIDE = 480;
const PREVIEWS_AT_ONCE = 3;

/**
 * `review(context, photos, start, cancel)` gives the middle step. Its `start(photos, sender)` takes
 * what `sendingProgress` does. Gives true if anything was sent.
 */
export async function photosDialog({ session }, title, words, review) {
  let sending;
  const body = h("div.stack");
  const dialog = openDialog(title, body);
  const context = { session, signal: dialog.signal };
  const cancel = button("Cancel", () => dialog.close());
  const inLane = lanes(PREVIEWS_AT_ONCE);
  const choose = (...above) => fill(body, above, photosZone(words, onFiles), actions(cancel)).querySelector("button").focus();

  function onFiles(files) {
    const photos = photosAmong(files);
    if (!photos.length) return choose(notice("bad", "There are no photos in that folder."));
    for (const photo of photos) photo.picture = once(() => inLane(() => Picture.of(context, photo.file, PREVIEW_SIDE)));
    const others = files.length - photos.length;
    const passedOver = others > 0 && h("p.hint", null, `Passed over: ${count(others, "file that is hidden or no photo", "files that are hidden or no photos")}.`);
    fill(body, passedOver, review(context, photos, start, cancel));
    (body.querySelector("input[name]:enabled") ?? body.querySelector(".primary")).focus();
  }

  function start(photos, sender) {
    sending = sendingProgress(context, dialog, photos, sender);
    fill(body, sending.element);
    sending.start();
  }

  choose();
  await dialog.closed;
  await sending?.finished;
  return Boolean(sending);
}
