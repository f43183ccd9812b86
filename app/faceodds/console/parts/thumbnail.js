// Stored faces' crops. They need the key, so they are fetched: many in one request, once near the screen.

import { jpegFrom } from "../lib/api.js";
import { fill, h, whenNear } from "../lib/dom.js";
import { pause } from "../lib/tasks.js";
import { number } from "../lib/words.js";
import { icon } from "./icons.js";

const GATHERING_MILLISECONDS = 10;
const RETRY_MILLISECONDS = 3000;
const FACES_IN_STRIP = 5;

let gathering = null;

/** Gives base64, or nothing if no crop is kept. */
export function cropOf(session, id) {
  const route = `${session.galleryPath}/crops`;
  if (gathering?.route !== route || gathering.ids.size === session.model.limits.max_crops_at_once) {
    const batch = { route, ids: new Set() };
    batch.crops = pause(GATHERING_MILLISECONDS).then(() => {
      if (gathering === batch) gathering = null;
      return session.api.get(route, { ids: [...batch.ids].join() });
    });
    gathering = batch;
  }
  gathering.ids.add(id);
  return gathering.crops.then(({ jpegs }) => jpegs[id]);
}

/** `id` is a face's or a sighting's. With no crop, a silhouette stays. */
export function thumbnail({ session, signal }, id) {
  const element = h("span.thumb", null, icon("person"));
  if (!id || !session.may("enroll")) return element;

  async function load() {
    if (signal.aborted || !element.isConnected) return;
    try {
      const jpeg = await cropOf(session, id);
      if (!jpeg) return void (element.title = "No picture of this face is kept.");
      const image = h("img", { alt: "", src: URL.createObjectURL(jpegFrom(jpeg)) });
      await image.decode().finally(() => URL.revokeObjectURL(image.src));
      fill(element, image).title = "";
    } catch (error) {
      element.title = error.message;
      if (error.isPassing) setTimeout(load, RETRY_MILLISECONDS);
    }
  }

  return whenNear(element, load);
}

/** The first few of `total` faces, in a row. */
export function strip(context, ids, total = ids.length) {
  const shown = ids.slice(0, FACES_IN_STRIP);
  const rest = total - shown.length;
  return h("div.strip", null, shown.map((id) => thumbnail(context, id)), rest > 0 && h("span.thumb.hint", null, `+${number(rest)}`));
}

/** A person as they are stored now, with a `strip` of their faces. */
export async function withFaces(context, { person_id }) {
  const { api } = context.session;
  const route = context.session.personPath({ person_id });
  const [person, { items }] = await Promise.all([api.get(route), api.get(`${route}/faces`, { limit: FACES_IN_STRIP })]);
  const unseen = items.length > 0 && !items.some((face) => face.has_crop) && h("p.hint", null, "No pictures of these faces are kept.");
  return { ...person, strip: [strip(context, items.map((face) => face.face_id), person.faces), unseen] };
}
