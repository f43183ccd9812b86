// The changes to groups and sightings. Each shows the faces that it is about, and gives a true value if it was made.

import { path } from "../lib/api.js";
import { bold, fill, h, label } from "../lib/dom.js";
import { count, moment } from "../lib/words.js";
import { button, tick } from "./controls.js";
import { alsoMatches } from "./enrollment.js";
import { ask, askAfresh, notice, toast } from "./feedback.js";
import { nameField } from "./name-field.js";
import { pager } from "./pager.js";
import { idsOf } from "./sighting-tiles.js";
import { strip, thumbnail } from "./thumbnail.js";

const CHOICES_SHOWN = 4;
const DONE = {
  name: "A group was named",
  unname: "A group lost its name",
  merge: "Faces joined a group",
  split: "Faces became a group of their own",
  reject: "Faces were taken out of a group",
};

export const groupPath = (session, { group_id }) => session.galleryPath + path`/groups/${group_id}`;

export const groupName = ({ person }) => (person === null ? "Unnamed" : label(person));

export const groupStrip = (context, group) => strip(context, idsOf(group.sightings), group.size);

const portrait = (context, group) =>
  h("div.portrait", null, h("p", null, h("b", null, groupName(group)), ` · ${count(group.size, "sighting")}`), groupStrip(context, group));

const everyFace = (context, sightings) => h("div.strip", null, idsOf(sightings).map((id) => thumbnail(context, id)));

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

/** The gallery's latest edit, whoever made it. */
export async function undoBar({ session, signal, reload }) {
  const edits = `${session.galleryPath}/edits`;
  const [edit] = (await session.api.get(edits, { limit: 1 }, signal)).items;
  async function undo() {
    await session.api.send("POST", edits + path`/${edit.edit_id}/undo`);
    toast("good", "Undone");
    await reload();
  }
  return edit && h("div.toolbar.last-edit", null, h("p", null, `Last change: ${DONE[edit.action].toLowerCase()}, ${moment(edit.created_at)}.`), button("Undo", undo));
}

export function nameGroup(context, group) {
  const { session } = context;
  const route = groupPath(session, group);
  const name = nameField(context);
  const override = h("div");
  name.input.addEventListener("input", () => fill(override));
  return askAfresh({
    title: "Name this group",
    load: () => session.api.get(route),
    describe: (now) => [portrait(context, now), h("p.hint", null, "All of them get the name, and a few good faces are enrolled.", withdrawal(now))],
    content: [name.element, override],
    verb: "Name",
    async submit(form) {
      const { person, person_id } = name.target;
      try {
        return report(await session.api.send("POST", `${route}/name`, { ...(person_id ? { person_id } : { person }), force: form.has("force") }));
      } catch (problem) {
        if (problem.hint === "force") fill(override, tick("It is them: name it anyway", { name: "force" }));
        throw problem;
      }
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

/** Gives the group that was chosen: any but `except`. */
async function chooseGroup({ session, signal }, about, except) {
  let listed = [];
  const choice = (group, page) =>
    h("label.choice", null, h("input", { type: "radio", name: "chosen", value: group.group_id, required: true }), portrait(page, group));
  const list = pager({ session, signal }, `${session.galleryPath}/groups`, () => ({ limit: CHOICES_SHOWN }), (groups, page) => {
    listed = groups.filter(({ group_id }) => group_id !== except?.group_id);
    return listed.length ? listed.map((group) => choice(group, page)) : h("p.nothing", null, "There is no other group on this page.");
  });
  await list.refresh();
  const submit = (form) => listed.find(({ group_id }) => group_id === form.get("chosen")) ?? false;
  return ask({ title: "Which group is the same person?", content: [about, list.element], verb: "Continue", submit });
}

export async function mergeGroups(context, kept) {
  const { session } = context;
  const merged = await chooseGroup(context, groupStrip(context, kept), kept);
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
    verb: "Merge",
    submit: () => session.api.send("POST", `${groupPath(session, kept)}/merge`, { group_id: merged.group_id }).then(report),
  });
}

export async function addToGroup(context, sightings) {
  const { session } = context;
  const group = await chooseGroup(context, everyFace(context, sightings));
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
  const submit = () => session.api.send("POST", `${groupPath(session, group)}/${how}`, { sighting_ids: idsOf(sightings) }).then(report);
  return ask({ title, content: [everyFace(context, sightings), h("p", null, words, withdrawal(group))], verb, submit });
}

/** `load` gives some of the `sightings` and their `total`, and `erase` gives how many it `erased`. */
export function askToErase(context, load, erase) {
  return askAfresh({
    title: "Erase sightings?",
    load,
    describe: ({ sightings, total }) => [
      total > sightings.length ? strip(context, idsOf(sightings), total) : everyFace(context, sightings),
      h("p", null, `This erases ${count(total, "sighting")}, and cannot be undone. Enrolled people and their faces stay.`),
    ],
    verb: "Erase",
    danger: true,
    submit: async () => toast("good", `${count((await erase()).erased, "sighting")} erased`),
  });
}

export function eraseSightings(context, sightings) {
  const { session } = context;
  const left = idsOf(sightings);
  async function erase() {
    // After a failure, another press goes on from there.
    for (; left.length; left.shift()) await session.api.send("DELETE", session.galleryPath + path`/sightings/${left[0]}`);
    return { erased: sightings.length };
  }
  return askToErase(context, () => ({ sightings, total: sightings.length }), erase);
}

export function eraseGroup(context, group) {
  const { session } = context;
  const load = () => session.api.get(groupPath(session, group)).then(({ sightings, size }) => ({ sightings, total: size }));
  return askToErase(context, load, () => session.api.send("DELETE", session.galleryPath + path`/sightings?group_id=${group.group_id}`));
}
