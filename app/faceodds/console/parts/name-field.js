// A box for a person's name. It shows who has such a name already, with their faces.

import { bold, fill, h, label, onTyped } from "../lib/dom.js";
import { turns } from "../lib/tasks.js";
import { field, nameInput } from "./controls.js";
import { thumbnail, withFaces } from "./thumbnail.js";

const SUGGESTIONS = 3;

/** `match` is somebody whom the face in question matches, and is offered first. */
export function nameField(context, match) {
  const { session } = context;
  const route = `${session.galleryPath}/people`;
  const input = onTyped(nameInput(session), look);
  const below = h("div.stack", { "aria-live": "polite" }, offer([]));
  const nextTurn = turns(context.signal);
  let known;

  async function look() {
    const signal = nextTurn();
    const typed = input.value.trim();
    const find = async (query) => (typed ? (await session.api.get(route, query, signal)).items : []);
    const [exact] = await find({ person: typed });
    const person = exact && (await withFaces(context, exact));
    const alike = exact ? [] : await find({ search: typed, limit: SUGGESTIONS });
    signal.throwIfAborted();
    if (person) show(person, typed);
    else fill(below, offer(alike));
  }

  function offer(alike) {
    const others = alike.filter(({ person_id }) => person_id !== match?.person_id);
    return [
      match && h("div", null, h("p.caution", null, "This face matches somebody who is enrolled already. Look closely, since a relative can match too:"), suggestion({ ...match, first_face_id: match.face_id })),
      others.length > 0 && h("div", null, h("p.hint", null, "Or is it somebody who is enrolled already?"), others.map(suggestion)),
    ];
  }

  function suggestion(person) {
    async function onclick() {
      nextTurn();
      input.value = person.person;
      input.focus();
      show(await withFaces(context, person), input.value.trim());
    }
    return h("button.choice", { type: "button", onclick }, thumbnail(context, person.first_face_id), h("span.name", null, label(person.person)));
  }

  function show(person, typed) {
    known = { typed, person };
    fill(below, h("p", null, "This adds to ", bold(person.person), person.suspended ? ", who is suspended:" : ", who is enrolled already:"), person.strip);
  }

  return {
    input,
    element: h("div.stack", null, field("Name", input), below),
    /** The `person` and, if the user was shown somebody, their `person_id`. */
    get target() {
      const typed = input.value.trim();
      return known?.typed === typed ? known.person : { person: typed };
    },
  };
}
