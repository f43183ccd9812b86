// The changes to groups and sightings. Each shows the faces that it is about, and gives a true value if it was made.

import { path } from "../lib/api.js";
import { bold, fill, h } from "../lib/dom.js";
import { refusal } from "../lib/problem.js";
import { count, moment } from "../lib/words.js";
import { button, tick } from "./controls.js";
import { alsoMatches } from "./enrollment.js";
import { ask, askAfresh, notice, toast } from "./feedback.js";
import { groupsResembling, personMatching } from "./likeness.js";
import { nameField } from "./name-field.js";
import { pager } from "./pager.js";
import { everyFace, groupName, idsOf } from "./sighting-tiles.js";
import { strip } from "./thumbnail.js";

const CHOICES_SHOWN = 24;
const LOOK_ALIKES_SHOWN = 6;
const DONE = {
  name: "A group was named",
  unname: "A group lost its name",
  merge: "Faces joined a group",
  split: "Faces became a group of their own",
  reject: "Faces were taken out of a group",
};
const DOING = { name: "naming", unname: "removing the name of", merge: "adding faces to", split: "splitting off", reject: "taking faces out of" };

export const groupPath = (session, { group_id }) => session.galleryPath + path`/groups/${group_id}`;

export const groupStrip = (context, group) => strip(context, idsOf(group.sightings), group.size);

const portrait = (context, group) =>
  h("div.portrait", null, h("p", null, h("b", null, groupName(group)), ` · ${count(group.size, "sighting")}`), groupStrip(context, group));

const withdrawal = ({ person }) => person !== null && [" Any faces that were enrolled from them as ", bold(person), " are deleted."];

function report(edit) {
  const { action, group, faces_enrolled: enrolled, faces_deleted: deleted, also_matches: other } = edit;
  const isUnenrolled = action === "name" && !enrolled;
  toast(
    other || isUnenrolled ? "warn" : "good",
    action === "name" ? [`${count(group.size, "sighting")} named `, bold(group.person), `, and ${count(enrolled, "face")} enrolled.`] : `${DONE[action]}.`,
    deleted > 0 && ` ${count(deleted, "enrolled face")} deleted.`,
    alsoMatches(other),
  );
  return edit;
}

/** The latest edit, whoever made it: of the group with that id, or else of any. */
export async function undoBar({ session, signal, place, reload }, groupId) {
  const edits = `${session.galleryPath}/edits`;
  // A split is listed under its new group, but the page where it was made can undo it too.
  const isHere = ({ group_id, edit_id }) => group_id === groupId || place.recall(edit_id);
  const edit = groupId ? (await session.api.all(edits, signal)).find(isHere) : (await session.api.get(edits, { limit: 1 }, signal)).items[0];
  if (!edit) return;
  const which = () => [edit.person === null ? "an unnamed group" : ["the group ", bold(edit.person)], ` (${count(edit.size, "sighting")})`];
  const what = (group) => [`${DOING[edit.action]} `, edit.group_id ? group : "a group that has been erased"];
  const linked = edit.group_id === groupId ? which() : h("a", { href: session.link("sightings", edit.group_id) }, which());
  async function undo() {
    await session.api.send("POST", edits + path`/${edit.edit_id}/undo`);
    toast("good", "Undone: ", what(which()));
    await reload();
  }
  return h("div.toolbar.last-edit", null, h("p", null, "Last change: ", what(linked), `, ${moment(edit.created_at)}.`), button("Undo", undo));
}

/** Sends an edit. If it is refused as clearly wrong, `place` gets a tick with `words` that overrules that. */
async function overrulable({ session }, route, fields, { form, place, words, refused }) {
  try {
    return report(await session.api.send("POST", route, { ...fields, force: form.has("force") }));
  } catch (problem) {
    if (problem.hint !== "force") throw problem;
    fill(place, tick(words, { name: "force" }));
    throw refused ? refusal(refused) : problem;
  }
}

export async function nameGroup(context, group) {
  const { session } = context;
  const route = groupPath(session, group);
  const match = await personMatching(context, group.sightings);
  const other = match?.person_id === group.person_id ? undefined : match;
  const name = nameField(context, other);
  const [twin, override] = [h("div"), h("div")];
  name.input.addEventListener("input", () => [twin, override].forEach((place) => fill(place)));
  return askAfresh({
    title: "Name this group",
    load: () => session.api.get(route),
    describe: (now) => [portrait(context, now), h("p.hint", null, "All of them get the name, and a few good faces are enrolled.", withdrawal(now))],
    content: [name.element, twin, override],
    verb: "Name",
    submit(form) {
      const { person, person_id } = name.target;
      if (other && person !== other.person && person_id !== other.person_id && !form.has("twin")) {
        fill(twin, tick(h("span", null, "It is not ", bold(other.person), ": use this name anyway"), { name: "twin" }));
        throw refusal(`This face matches “${other.person}”, so one person may get two names. Nothing was done.`);
      }
      return overrulable(context, `${route}/name`, person_id ? { person_id } : { person }, { form, place: override, words: "It is them: name it anyway" });
    },
  });
}

export function unnameGroup(context, group) {
  const { api } = context.session;
  const route = groupPath(context.session, group);
  return askAfresh({
    title: "Not this person?",
    load: () => api.get(route),
    describe: (now) => [portrait(context, now), h("p", null, "These faces lose the name, and no grouping gives it to them again.", withdrawal(now))],
    verb: "Remove the name",
    submit: () => api.send("DELETE", `${route}/name`).then(report),
  });
}

/** Gives the group that was chosen for `sightings`: any but `except`. */
async function chooseGroup(context, about, sightings, except) {
  const { session, signal } = context;
  const offered = new Map();
  const isOther = (id) => id !== except?.group_id;
  function choice(page, group) {
    offered.set(group.group_id, group);
    return h("label.choice", null, h("input", { type: "radio", name: "chosen", value: group.group_id, required: true }), portrait(page, group));
  }
  const nearest = (await groupsResembling(context, sightings)).filter(isOther).slice(0, LOOK_ALIKES_SHOWN);
  const alike = await Promise.all(nearest.map((group_id) => session.api.get(groupPath(session, { group_id }))));
  const list = pager({ session, signal }, `${session.galleryPath}/groups`, () => ({ limit: CHOICES_SHOWN }), (groups, page) => {
    const rest = groups.filter(({ group_id }) => isOther(group_id) && !nearest.includes(group_id));
    return rest.length ? rest.map((group) => choice(page, group)) : h("p.nothing", null, "There is no other group on this page.");
  });
  await list.refresh();
  const choices = h(
    "div.choices",
    null,
    alike.length > 0 && [h("h3", null, "Most alike, though perhaps other people"), alike.map((group) => choice(context, group))],
    h("h3", null, alike.length ? "The rest, largest first" : "Largest first"),
    list.element,
  );
  return ask({ title: "Which group is the same person?", content: [about, choices], verb: "Continue", submit: (form) => offered.get(form.get("chosen")) ?? false });
}

export async function mergeGroups(context, kept) {
  const { session } = context;
  const merged = await chooseGroup(context, groupStrip(context, kept), kept.sightings, kept);
  const override = { place: h("div"), words: "It is one person: merge anyway", refused: "These two groups are clearly different people." };
  function describe(both) {
    const named = both.filter(({ person_id }) => person_id);
    const clash = new Set(named.map(({ person_id }) => person_id)).size > 1;
    const result = h("p", null, "They become one group", named.length > 0 && [", named ", bold(named[0].person)], ".");
    return [both.map((group) => portrait(context, group)), clash ? notice("warn", "They have different names. Merge the two people instead, or remove one name.") : result];
  }
  return merged && askAfresh({
    title: "Merge two groups?",
    load: () => Promise.all([kept, merged].map((group) => session.api.get(groupPath(session, group)))),
    describe,
    content: override.place,
    verb: "Merge",
    submit: (form) => overrulable(context, `${groupPath(session, kept)}/merge`, { group_id: merged.group_id }, { form, ...override }),
  });
}

export async function addToGroup(context, sightings) {
  const { session } = context;
  const group = await chooseGroup(context, everyFace(context, sightings), sightings);
  return group && report(await session.api.send("POST", `${groupPath(session, group)}/merge`, { sighting_ids: idsOf(sightings) }));
}

/** Goes to the new group's page, where it can be named. */
export async function makeGroup({ session }, sightings) {
  const { group } = report(await session.api.send("POST", `${session.galleryPath}/groups`, { sighting_ids: idsOf(sightings) }));
  location.assign(session.link("sightings", group.group_id));
}

const TAKING_OUT = {
  split: { title: "Split these off?", verb: "Split off", words: "They become an unnamed group of their own." },
  reject: { title: "Not this person?", verb: "Take out", words: "They leave the group, and no grouping puts them back." },
};

/** `how` is "split" or "reject". */
export function takeOut(context, group, how, sightings) {
  const { session } = context;
  const { title, verb, words } = TAKING_OUT[how];
  async function submit() {
    const edit = report(await session.api.send("POST", `${groupPath(session, group)}/${how}`, { sighting_ids: idsOf(sightings) }));
    context.place.keep(edit.edit_id, true);
  }
  return ask({ title, content: [everyFace(context, sightings), h("p", null, words, withdrawal(group))], verb, submit });
}
