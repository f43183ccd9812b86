// An enrolled face's crop. It needs the key, so it is fetched, and only once it is near the screen.

import { fill, h } from "../lib/dom.js";
import { icon } from "./icons.js";

/** `face` has `person_id` and `face_id`, and perhaps `has_crop`. With no crop, a silhouette stays. */
export function thumbnail({ session, signal }, face) {
  const element = h("span.thumb", null, icon("person"));
  if (!face.face_id || !session.may("enroll") || !session.gallery.keep_crops) return element;
  const route = session.facePath(face);

  async function load() {
    if (!(face.has_crop ?? (await session.api.get(route, {}, signal)).has_crop)) return;
    const image = h("img", { alt: "", src: URL.createObjectURL(await session.api.get(`${route}/crop`, {}, signal)) });
    await image.decode().finally(() => URL.revokeObjectURL(image.src));
    fill(element, image);
  }

  const watcher = new IntersectionObserver(
    (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      watcher.disconnect();
      load().catch((error) => (element.title = error.message));
    },
    { rootMargin: "200px" },
  );
  watcher.observe(element);
  return element;
}
