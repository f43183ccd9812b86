// The changes to people and faces that several views offer. Each gives a true value if it was made.

import { Problem } from "../lib/api.js";
import { h, label } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { ask, toast } from "./feedback.js";
import { peopleSearch } from "./people-search.js";
import { thumbnail } from "./thumbnail.js";

const CHOICES_SHOWN = 5;

export const firstFace = (person) => ({ person_id: person.person_id, face_id: person.first_face_id });

export const personLink = (person, ...content) =>
  h("a", { href: `#/people/${person.person_id}` }, content.length ? content : label(person.person));

export function mergePeople({ session }, kept, merged) {
  return ask({
    title: "Merge two people?",
    content: h("p", null, h("b", null, label(kept.person)), " gains the faces of ", h("b", null, label(merged.person)), ", whose name is then deleted. This cannot be undone."),
    verb: "Merge",
    danger: true,
    async submit() {
      await session.api.send("POST", `${session.personPath(kept)}/merge`, { person_id: merged.person_id });
      toast("Merged into ", label(kept.person));
    },
  });
}

export function deleteFace(context, face) {
  const { session } = context;
  return ask({
    title: "Delete this face?",
    content: h("div.beside", null, thumbnail(context, face), h("p", null, h("b", null, label(face.person)), " stays, without this face. This cannot be undone.")),
    verb: "Delete",
    danger: true,
    async submit() {
      await session.api.send("DELETE", session.facePath(face));
      toast("Face deleted");
    },
  });
}

export async function moveFace({ session }, face, target) {
  await session.api.send("PATCH", session.facePath(face), { person_id: target.person_id });
  toast("Moved to ", label(target.person));
  return true;
}

/** Gives the person who was chosen: anybody but `except`. */
export async function choosePerson(context, title, verb, except) {
  let listed = [];
  const choice = (person, signal) =>
    h(
      "label.choice",
      null,
      h("input", { type: "radio", name: "chosen", value: person.person_id, required: true, disabled: person.person_id === except.person_id }),
      thumbnail({ ...context, signal }, firstFace(person)),
      h("span.name", null, label(person.person)),
      h("span.hint", null, count(person.faces, "face")),
    );
  const content = await peopleSearch(context, CHOICES_SHOWN, (people, signal) => {
    listed = people;
    return people.map((person) => choice(person, signal));
  });
  const submit = (form) => {
    const chosen = listed.find(({ person_id }) => person_id === form.get("chosen"));
    if (!chosen) throw new Problem("nobody_chosen", "Choose a person.");
    return chosen;
  };
  return ask({ title, content, verb, submit });
}
