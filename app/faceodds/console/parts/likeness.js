// Whom and what stored sightings look like, asked of the service with their crops.

import { jpegFrom } from "../lib/api.js";
import { unlessPassing } from "../lib/problem.js";
import { idsOf } from "./sighting-tiles.js";
import { cropOf } from "./thumbnail.js";

// One crop may be too poor to judge.
const CROPS_TRIED = 3;
// A search gives no scores, so each looser rate adds the next most alike.
const RATES = [0.01, 0.9];

async function cropsOf(session, sightings) {
  const ids = idsOf(sightings.filter(({ has_crop }) => has_crop)).slice(0, CROPS_TRIED);
  return (await Promise.all(ids.map((id) => cropOf(session, id)))).filter(Boolean).map(jpegFrom);
}

/** The enrolled person whom they match, if any. */
export async function personMatching({ session }, sightings) {
  for (const image of await cropsOf(session, sightings)) {
    const [found, { width, height }] = await Promise.all([session.api.upload("identify", { image, gallery: session.gallery.name }).catch(unlessPassing), createImageBitmap(image)]);
    // A neighbour's face may lie in the crop's margin.
    const own = found?.faces.find(({ box }) => Math.abs(2 * box.x + box.width - width) < box.width && Math.abs(2 * box.y + box.height - height) < box.height);
    if (own?.match) return own.match;
  }
}

/** The ids of the groups that resemble them, the most alike first. */
export async function groupsResembling({ session }, sightings) {
  const search = (image, rate) => session.api.upload(`${session.galleryPath}/sightings/search`, { image, max_false_match_rate: rate }).catch(unlessPassing);
  for (const image of await cropsOf(session, sightings)) {
    const found = await Promise.all(RATES.map((rate) => search(image, rate)));
    if (found.every(Boolean)) return [...new Set(found.flatMap((one) => one.sightings.map(({ group_id }) => group_id)))].filter(Boolean);
  }
  return [];
}
