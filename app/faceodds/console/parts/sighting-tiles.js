// Sightings as tiles: to look at, to follow to their group, or to tick.

import { fill, h, label } from "../lib/dom.js";
import { day, moment, number } from "../lib/words.js";
import { actions, button } from "./controls.js";
import { pager } from "./pager.js";
import { thumbnail } from "./thumbnail.js";

export const SIGHTINGS_SHOWN = 48;

export const idsOf = (sightings) => sightings.map((sighting) => sighting.sighting_id);

const facts = (context, { sighting_id, seen_at, source }) => [
  thumbnail(context, sighting_id),
  h("span.hint", null, moment(seen_at)),
  h("span.hint", null, label(source)),
];

/** Each that is in a group links to it. */
export function sightingTiles(context, sightings) {
  const tile = (one) => h("li.tile", null, one.group_id ? h("a", { href: context.session.link("sightings", one.group_id) }, facts(context, one)) : facts(context, one));
  return h("ul.tiles", null, sightings.map(tile));
}

/** A person's sightings, day by day and the latest first. */
export async function timeline(context, { person_id }) {
  const days = (sightings, page) =>
    [...Map.groupBy(sightings, ({ seen_at }) => day(seen_at))].map(([date, its]) => h("section.day", null, h("h3", null, date), sightingTiles(page, its)));
  const list = pager(
    context,
    `${context.session.galleryPath}/sightings`,
    () => ({ person_id, newest_first: true, limit: SIGHTINGS_SHOWN }),
    (sightings, page) => (sightings.length ? days(sightings, page) : h("p.lead", null, "None has this name yet. Grouping the sightings finds earlier ones.")),
  );
  await list.refresh();
  return h("section.stack", { "aria-label": "Sightings" }, h("h2", null, "Sightings"), list.element);
}

/** The sightings that `filter` selects. Each of `offers` is a verb and what it does to the ticked ones. */
export async function tickableSightings(context, filter, offers, none) {
  function render(sightings, page) {
    if (!sightings.length) return h("p.nothing", null, none);
    const boxes = new Map(sightings.map((one) => [one, h("input", { type: "checkbox", onchange: update })]));
    const ticked = () => sightings.filter((one) => boxes.get(one).checked);
    const status = h("p.lead", { role: "status" });
    const buttons = offers.map(([verb, action]) => button(verb, async () => (await action(ticked())) && context.reload()));

    function update() {
      fill(status, ticked().length ? `${number(ticked().length)} ticked` : "Tick faces to change them.");
      for (const one of buttons) one.disabled = !ticked().length;
    }

    update();
    const tiles = sightings.map((one) => h("li.tile", null, h("label.ticked-photo", null, boxes.get(one), facts(page, one))));
    return h("div.stack", null, h("div.toolbar.pinned", null, status, actions(buttons)), h("ul.tiles", null, tiles));
  }

  const list = pager(context, `${context.session.galleryPath}/sightings`, () => ({ ...filter, limit: SIGHTINGS_SHOWN }), render);
  await list.refresh();
  return list.element;
}
