// Keeping the faces of unlabelled photos as sightings.

import { h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { actions, button } from "./controls.js";
import { notice } from "./feedback.js";
import { photosDialog } from "./photos-dialog.js";

/** Gives true if any photo was sent. */
export function addSightings(context) {
  const { api, galleryPath, gallery } = context.session;

  async function send({ file, where }) {
    const fields = { image: file, source: where, seen_at: new Date(file.lastModified).toISOString() };
    const { sightings, created } = await api.upload(`${galleryPath}/sightings`, fields);
    if (!sightings.length) return { outcome: "empty", remark: { tone: "warn", words: "No face was found in this photo." } };
    return { outcome: created ? "added" : "known" };
  }

  const review = (_, photos, start, cancel) => [
    h("p", null, `Every face in ${count(photos.length, "photo")} is kept ${gallery.sighting_days ? `for ${count(gallery.sighting_days, "day")}` : "until you erase it"}, with its file's path and date. The photos themselves are not kept.`),
    gallery.sightings > 0 && h("p", null, "A photo is known by its path. One that ", h("code", null, "faceodds scan"), " has added, or that was added here from another folder, is added a second time. To update a scanned folder, scan it again."),
    notice("warn", "The people in these photos have not agreed to this merely by being in them."),
    actions(cancel, button("Add", () => start(photos, { send }), { kind: "primary" })),
  ];
  return photosDialog(context, "Add photos", "Drop photos or a folder here. They need no names.", review);
}
