// The changes to people and faces that several views offer. Each shows the faces that it is about,
// says what else will change, and gives a true value if it was made.

import { path } from "../lib/api.js";
import { bold, h, label } from "../lib/dom.js";
import { refusal } from "../lib/problem.js";
import { count } from "../lib/words.js";
import { sightingsErasedWith } from "./erasing.js";
import { ask, askAfresh, notice, toast } from "./feedback.js";
import { peopleSearch } from "./people-search.js";
import { thumbnail, withFaces } from "./thumbnail.js";

const CHOICES_SHOWN = 5;

export const personLink = ({ session }, person, ...content) =>
  h("a", { href: session.link("people", person.person_id) }, content.length ? content : label(person.person));

/** Takes what `withFaces` gives. */
export const portrait = (person) => h("div.portrait", null, h("p", null, bold(person.person), ` · ${count(person.faces, "face")}`), person.strip);

export function mergePeople(context, keptOne, mergedOne) {
  const { session } = context;
  function describe([kept, merged]) {
    const gained = Object.keys(merged.metadata).filter((key) => !(key in kept.metadata));
    const lost = Object.keys(merged.metadata).filter((key) => key in kept.metadata && JSON.stringify(merged.metadata[key]) !== JSON.stringify(kept.metadata[key]));
    const [suspended, active] = merged.suspended ? [merged, kept] : [kept, merged];
    return [
      portrait(kept),
      portrait(merged),
      h("p", null, bold(kept.person), " gains the faces and sightings of ", bold(merged.person), ", whose name is then deleted. This cannot be undone."),
      kept.suspended !== merged.suspended && notice("warn", bold(suspended.person), " is suspended, so the merged person will be too. The faces of ", bold(active.person), " stop matching until you restore them."),
      gained.length > 0 && h("p", null, "Metadata that is carried over: ", label(gained.join(", ")), "."),
      lost.length > 0 && notice("warn", "Both have metadata for ", label(lost.join(", ")), ". That of ", bold(merged.person), " is lost."),
    ];
  }
  return askAfresh({
    title: "Merge two people?",
    load: () => Promise.all([keptOne, mergedOne].map((person) => withFaces(context, person))),
    describe,
    verb: "Merge",
    danger: true,
    async submit() {
      const person = await session.api.send("POST", `${session.personPath(keptOne)}/merge`, { person_id: mergedOne.person_id });
      toast(person.suspended ? "warn" : "good", "Merged into ", label(person.person), person.suspended && ", who is suspended");
    },
  });
}

export function deletePerson(context, person) {
  const { session } = context;
  return askAfresh({
    title: "Delete this person?",
    load: () => Promise.all([withFaces(context, person), sightingsErasedWith(context, person)]),
    describe: ([now, sightings]) => [portrait(now), sightings, h("p", null, "Their name and faces will be erased. This cannot be undone.")],
    verb: "Delete",
    danger: true,
    async submit() {
      await session.api.send("DELETE", session.personPath(person));
      toast("good", "Deleted ", label(person.person));
    },
  });
}

const leftWith = ({ person, faces }) => [bold(person), faces > 1 ? ` keeps ${count(faces - 1, "other face")}.` : " is left with no face, and can no longer match."];

export function deleteFace(context, face) {
  const { session } = context;
  return askAfresh({
    title: "Delete this face?",
    load: () => session.api.get(session.personPath(face)),
    describe: (owner) => h("div.beside", null, thumbnail(context, face.face_id), h("p", null, leftWith(owner), " This cannot be undone.")),
    verb: "Delete",
    danger: true,
    async submit() {
      await session.api.send("DELETE", session.facePath(face));
      toast("good", "Face deleted");
    },
  });
}

export function moveFace(context, face, to) {
  const { session } = context;
  return askAfresh({
    title: "Move this face?",
    load: () => Promise.all([session.api.get(session.personPath(face)), withFaces(context, to)]),
    describe: ([owner, target]) => [
      h("div.beside", null, thumbnail(context, face.face_id), h("p", null, "It goes to ", bold(target.person), target.suspended ? ", who is suspended. " : ". ", leftWith(owner))),
      portrait(target),
    ],
    verb: "Move",
    async submit() {
      const moved = await session.api.send("PATCH", session.facePath(face), { person_id: to.person_id });
      toast("good", "Moved to ", label(moved.person));
    },
  });
}

export async function markDifferent({ session }, one, other, { undo = false } = {}) {
  await session.api.send(undo ? "DELETE" : "PUT", session.personPath(one) + path`/different/${other.person_id}`);
  toast("good", undo ? "Checks may again list " : "Checks will no longer list ", label(one.person), " with ", label(other.person), !undo && ". Either one's page can undo this.");
  return true;
}

/** Gives the person who was chosen: anybody but `except`. `about` shows the faces in question. */
export async function choosePerson({ session, signal }, title, about, except) {
  let listed = [];
  const choice = (person, page) =>
    h(
      "label.choice",
      null,
      h("input", { type: "radio", name: "chosen", value: person.person_id, required: true, disabled: person.person_id === except.person_id }),
      thumbnail(page, person.first_face_id),
      h("span.name", null, label(person.person)),
      h("span.hint", null, count(person.faces, "face"), person.suspended && ", suspended"),
    );
  const list = await peopleSearch({ session, signal }, CHOICES_SHOWN, (people, page) => {
    listed = people;
    return people.map((person) => choice(person, page));
  });
  const submit = (form) => {
    const chosen = listed.find(({ person_id }) => person_id === form.get("chosen"));
    if (!chosen) throw refusal("Choose a person.");
    return chosen;
  };
  return ask({ title, content: [about, list], verb: "Continue", submit });
}
