// Erasing sightings, and saying beforehand whose they are.

import { path } from "../lib/api.js";
import { bold, h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { askAfresh, notice, toast } from "./feedback.js";
import { everyFace, groupName, idsOf } from "./sighting-tiles.js";
import { strip } from "./thumbnail.js";

const MOST_FACES_SHOWN = 24;

const someFaces = (context, sightings, total = sightings.length) =>
  total > Math.min(sightings.length, MOST_FACES_SHOWN) ? strip(context, idsOf(sightings), total) : everyFace(context, sightings);

const share = (context, { person, sightings, size }) =>
  h("div.portrait", null, h("p", null, h("b", null, groupName({ person })), ` · ${count(size, "sighting")}`), someFaces(context, sightings, size));

const byName = (sightings) => [...Map.groupBy(sightings, ({ person }) => person)].map(([person, its]) => ({ person, sightings: its, size: its.length }));

/** `load` gives a list of `person`, `size` and some `sightings`. `query` selects them all. */
function askToErase(context, load, query) {
  const { session } = context;
  const describe = (shares) => [
    shares.map((one) => share(context, one)),
    shares.map(({ person, size }) => person !== null && notice("warn", "The timeline of ", bold(person), ` loses ${count(size, "sighting")}.`)),
    h("p", null, `This erases ${count(shares.reduce((sum, { size }) => sum + size, 0), "sighting")}, and cannot be undone. Enrolled people and their faces stay.`),
  ];
  async function submit() {
    const { erased } = await session.api.send("DELETE", `${session.galleryPath}/sightings?${new URLSearchParams(query)}`);
    toast("good", `${count(erased, "sighting")} erased`);
  }
  return askAfresh({ title: "Erase sightings?", load, describe, verb: "Erase", danger: true, submit });
}

/** No more than a page of them, since their ids go in the address. */
export function eraseSightings(context, sightings) {
  const { api, galleryPath } = context.session;
  const query = { ids: idsOf(sightings).join() };
  return askToErase(context, () => api.all(`${galleryPath}/sightings`, undefined, query).then(byName), query);
}

export function eraseGroup(context, { group_id }) {
  const { api, galleryPath } = context.session;
  return askToErase(context, async () => [await api.get(galleryPath + path`/groups/${group_id}`)], { group_id });
}

/** Shows the sightings that go when a person is deleted. */
export async function sightingsErasedWith(context, { person_id }) {
  const { api, galleryPath } = context.session;
  const sightings = [];
  let cursor;
  do {
    const page = await api.upload(`${galleryPath}/sightings/search`, { person_id, cursor });
    sightings.push(...page.sightings);
    cursor = page.next_cursor;
  } while (cursor);
  const hasUnnamed = sightings.some(({ person }) => person === null);
  return sightings.length > 0 && [
    h("p", null, `This also erases ${count(sightings.length, "sighting")} of them:`),
    byName(sightings).map((one) => share(context, one)),
    hasUnnamed && h("p.hint", null, "The unnamed ones match this person's faces. They stay only if those faces also match somebody else who is enrolled."),
  ];
}
