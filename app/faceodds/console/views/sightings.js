// Faces from unlabelled photos: groups to name, those in no group, and a search by photo.

import { fill, h } from "../lib/dom.js";
import { turns } from "../lib/tasks.js";
import { count } from "../lib/words.js";
import { addSightings } from "../parts/add-sightings.js";
import { actions, button, emptyState, heading } from "../parts/controls.js";
import { eraseSightings } from "../parts/erasing.js";
import { faceSlot } from "../parts/face-slot.js";
import { notice, reportingIn, toast } from "../parts/feedback.js";
import { addToGroup, groupStrip, makeGroup, nameGroup, undoBar } from "../parts/group-changes.js";
import { followJob } from "../parts/job.js";
import { pager } from "../parts/pager.js";
import { acceptPastes } from "../parts/photo-input.js";
import { groupName, SIGHTINGS_SHOWN, tickableByGroup, tickableSightings } from "../parts/sighting-tiles.js";
import { groupView } from "./group.js";

const GROUPS_SHOWN = 18;

const LISTS = {
  unnamed: { title: "To name", list: (context) => groups(context, "true", "No group is waiting for a name. After adding photos, press Group.") },
  named: { title: "Named", list: (context) => groups(context, "false", "No group has a name yet.") },
  ungrouped: { title: "Ungrouped", list: ungrouped },
  search: { title: "Search by photo", list: searchByPhoto },
};

export async function sightingsView(context) {
  const { session, place, reload } = context;
  if (place.id) return groupView(context);
  const { sightings, name } = session.gallery;
  const route = `${session.galleryPath}/groupings`;
  const group = () => session.api.send("POST", route).then(reload);
  const add = button("Add photos", async () => (await addSightings(context)) && group(), { kind: "primary", symbol: "add" });
  const lead = `${count(sightings, "face")} seen in photos, in ${name}.`;
  if (!sightings) {
    const words = "Add photos that have no names. Their faces are sorted by person, for you to name or search. Nothing is kept until you do.";
    return [heading("Sightings", lead), emptyState("sightings", "No sightings yet", words, actions(add))];
  }
  const shown = Object.hasOwn(LISTS, place.query.show) ? place.query.show : "unnamed";
  const tab = ([show, { title }]) => h("a", { href: session.link("sightings", null, { show }), "aria-current": show === shown && "true" }, title);
  return [
    heading("Sightings", lead, button("Group", group), add),
    h("div.tabs", null, Object.entries(LISTS).map(tab)),
    await Promise.all([grouping(context, route), shown !== "search" && undoBar(context), LISTS[shown].list(context)]),
  ];
}

/** Follows the latest grouping, if it is not over. */
async function grouping(context, groupings) {
  const { session, signal, reload } = context;
  const [latest] = (await session.api.get(groupings, { limit: 1 }, signal)).items;
  if (!latest || latest.finished_at) return latest?.failure && notice("bad", `The grouping failed. ${latest.failure}`);
  const route = `${groupings}/${latest.grouping_id}`;
  const element = h("div");
  reportingIn(element, async () => {
    const stop = button("Stop", () => session.api.send("DELETE", route).then(reload));
    const { failure, grouped, new_groups } = await followJob(context, element, route, latest, "Grouping", stop);
    if (!failure) toast("good", `${count(grouped, "sighting")} grouped, with ${count(new_groups, "new group")}`);
    // A reload would close a dialog under the user's hands, or spoil one that is about to open.
    if (document.querySelector("dialog, :is(.findings, .pinned) [aria-busy]")) fill(element, notice("good", "The grouping is over."), actions(button("Show its groups", reload)));
    else await reload();
  });
  return element;
}

async function groups(context, unknown, none) {
  const { session, reload } = context;
  const card = (group, page) =>
    h(
      "article.card.stack",
      null,
      h("h2", null, h("a", { href: session.link("sightings", group.group_id) }, groupName(group), h("span.hint", null, ` · ${count(group.size, "sighting")}`))),
      groupStrip(page, group),
      actions(!group.person_id && button("Name", async () => (await nameGroup(context, group)) && reload()), button("See all", () => location.assign(session.link("sightings", group.group_id)))),
    );
  const list = pager(
    context,
    `${session.galleryPath}/groups`,
    () => ({ unknown, limit: GROUPS_SHOWN }),
    (listed, page) => (listed.length ? h("div.findings", null, listed.map((group) => card(group, page))) : h("p.nothing", null, none)),
  );
  await list.refresh();
  return list.element;
}

function ungrouped(context) {
  const offers = [
    ["Make a group", (some) => makeGroup(context, some)],
    ["Add to a group", (some) => addToGroup(context, some)],
    ["Erase", (some) => eraseSightings(context, some)],
  ];
  return tickableSightings(context, { grouped: "false" }, offers, "Every sighting is in a group.");
}

async function searchByPhoto(context) {
  const { session, reload } = context;
  const route = `${session.galleryPath}/sightings`;
  const results = h("section.stack", { "aria-label": "Found", "aria-live": "polite" });
  const slot = faceSlot(context, "sought", "Photo", "Drop or paste a photo of the person here", search);
  const nextTurn = turns(context.signal);

  async function search() {
    const signal = nextTurn();
    if (!slot.chosen) return fill(results, emptyState("sightings", "Where was this face seen?", "The photo is not stored."));
    const face = { image: slot.chosen.file, eyes: slot.chosen.eyes };
    const offers = [["Erase the ticked", (some) => eraseSightings(context, some)]];
    let total;
    const load = async (query, turn) => {
      const found = await session.api.upload(`${route}/search`, { ...face, limit: SIGHTINGS_SHOWN, ...query }, turn);
      total = found.total;
      return { ...found, items: found.sightings };
    };
    const render = (sightings, page) =>
      total
        ? h(
            "div.stack",
            null,
            h("h2", null, `Seen ${count(total, "time")}`),
            total > sightings.length && h("p.hint", null, `This page has ${sightings.length} of them. Erasing leaves those on other pages.`),
            tickableByGroup(page, sightings, offers),
          )
        : emptyState("sightings", "None found", "No sighting is surely this face. A poor or turned one may be missed.");
    const list = pager({ session, signal, reload }, route, () => ({}), render, load);
    fill(results, h("div.card.waiting", null, "Looking…"));
    await list.refresh();
    fill(results, list.element);
  }

  acceptPastes(context.signal, slot.put);
  await search();
  return h("div.workbench", null, slot.element, results);
}
