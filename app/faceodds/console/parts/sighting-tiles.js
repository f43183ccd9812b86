// Sightings as tiles: to look at, to follow to their group, or to tick.

import { fill, h, label } from "../lib/dom.js";
import { count, moment, number } from "../lib/words.js";
import { actions, button, tick } from "./controls.js";
import { pager } from "./pager.js";
import { thumbnail } from "./thumbnail.js";

export const SIGHTINGS_SHOWN = 48;

export const idsOf = (sightings) => sightings.map((sighting) => sighting.sighting_id);

export const groupName = ({ person }) => (person === null ? "Unnamed" : label(person));

export const everyFace = (context, sightings) => h("div.strip", null, idsOf(sightings).map((id) => thumbnail(context, id)));

const facts = (context, { sighting_id, seen_at, source }) => [
  thumbnail(context, sighting_id),
  h("span.hint", null, moment(seen_at)),
  h("span.hint.file", { title: source }, source.split(/(?<=[/\\])/).slice(-2).map((part) => h("span", null, label(part)))),
];

/** A person's sightings, the latest first. Each links to its group. */
export async function timeline(context, { person_id }) {
  const { session, signal } = context;
  const route = `${session.galleryPath}/sightings`;
  const tile = (page, one) => h("li.tile", null, h("a", { href: session.link("sightings", one.group_id) }, facts(page, one)));
  const list = pager(
    context,
    route,
    () => ({ person_id, newest_first: true, limit: SIGHTINGS_SHOWN }),
    (sightings, page) => (sightings.length ? h("ul.tiles", null, sightings.map((one) => tile(page, one))) : h("p.lead", null, "None has this name yet. Grouping the sightings finds earlier ones.")),
  );
  const [groups] = await Promise.all([session.api.all(`${session.galleryPath}/groups`, signal, { person_id }), list.refresh()]);
  const total = groups.reduce((sum, { size }) => sum + size, 0);
  const save = button("Save the list of files", async () => saveSources(await session.api.all(route, signal, { person_id })));
  return h("section.stack", { "aria-label": "Sightings" }, h("div.toolbar", null, h("h2", null, total ? count(total, "sighting") : "Sightings"), total > 0 && save), list.element);
}

function saveSources(sightings) {
  // A line break in a source must not pass for a second file.
  const lines = [...new Set(sightings.map(({ source }) => `${source.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, encodeURIComponent)}\n`))];
  const href = URL.createObjectURL(new Blob(lines, { type: "text/plain" }));
  h("a", { href, download: "files.txt" }).click();
  URL.revokeObjectURL(href);
}

/** Each of `offers` is a verb and what it does to the ticked ones. `arrange(grid, tickAll)` lays them out. */
function tickable(context, sightings, offers, { checked = false, arrange = (grid) => grid(sightings) } = {}) {
  const boxes = new Map(sightings.map((one) => [one, h("input", { type: "checkbox", checked, onchange: update })]));
  const wholes = new Map();
  const ticked = (some = sightings) => some.filter((one) => boxes.get(one).checked);
  const status = h("p.lead", { role: "status" });
  const buttons = offers.map(([verb, action]) => button(verb, async () => (await action(ticked())) && context.reload()));

  function update() {
    fill(status, ticked().length ? `${number(ticked().length)} ticked` : "Tick faces to change them.");
    for (const one of buttons) one.disabled = !ticked().length;
    for (const [box, some] of wholes) {
      box.checked = ticked(some).length === some.length;
      box.indeterminate = !box.checked && ticked(some).length > 0;
    }
  }

  function tickAll(words, some) {
    function onchange({ target }) {
      for (const one of some) boxes.get(one).checked = target.checked;
      update();
    }
    const element = tick(words, { onchange });
    wholes.set(element.control, some);
    return element;
  }

  const grid = (some) => h("ul.tiles", null, some.map((one) => h("li.tile", null, h("label.ticked-photo", null, boxes.get(one), facts(context, one)))));
  const element = h("div.stack", null, h("div.toolbar.pinned", null, status, actions(buttons)), arrange(grid, tickAll));
  update();
  return element;
}

/** Under their groups' names, and all ticked at first. */
export function tickableByGroup(context, sightings, offers) {
  const arrange = (grid, tickAll) =>
    [...Map.groupBy(sightings, ({ group_id }) => group_id)].map(([id, its]) => {
      const title = h("span", null, h("b", null, id ? groupName(its[0]) : "In no group"), ` · ${count(its.length, "sighting")}`);
      const link = id && h("a", { href: context.session.link("sightings", id) }, "See the group");
      return h("section.stack", null, h("div.toolbar", null, tickAll(title, its), link), grid(its));
    });
  return tickable(context, sightings, offers, { checked: true, arrange });
}

/** The sightings that `filter` selects. */
export async function tickableSightings(context, filter, offers, none) {
  const render = (sightings, page) => (sightings.length ? tickable(page, sightings, offers) : h("p.nothing", null, none));
  const list = pager(context, `${context.session.galleryPath}/sightings`, () => ({ ...filter, limit: SIGHTINGS_SHOWN }), render);
  await list.refresh();
  return list.element;
}
