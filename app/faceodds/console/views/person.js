// One person: their faces, and all that can be done to them.

import { h, label } from "../lib/dom.js";
import { count, day, faults } from "../lib/words.js";
import { addPhotos } from "../parts/add-photos.js";
import { choosePerson, deleteFace, mergePeople, moveFace } from "../parts/changes.js";
import { actions, button, field, heading, nameInput, tag } from "../parts/controls.js";
import { ask, notice, toast } from "../parts/feedback.js";
import { icon } from "../parts/icons.js";
import { pager } from "../parts/pager.js";
import { thumbnail } from "../parts/thumbnail.js";

const PAGE_SIZE = 48;

export async function personView(context) {
  const { session, signal, id, reload } = context;
  const route = session.personPath({ person_id: id });
  const person = await session.api.get(route, {}, signal);
  const change = (fields) => session.api.send("PATCH", route, fields);
  const thenReload = (action) => async () => (await action()) && reload();

  function rename() {
    const content = field("Name", nameInput(session, person.person));
    return ask({ title: "Rename", content, verb: "Rename", submit: (form) => change({ person: form.get("person") }) });
  }

  async function merge() {
    const other = await choosePerson(context, ["Who else is ", label(person.person), "?"], "Continue", person);
    return other && mergePeople(context, person, other);
  }

  async function remove() {
    const deleted = await ask({
      title: "Delete this person?",
      content: h("p", null, h("b", null, label(person.person)), ` and their ${count(person.faces, "face")} will be erased. This cannot be undone.`),
      verb: "Delete",
      danger: true,
      submit: () => session.api.send("DELETE", route),
    });
    if (!deleted) return;
    toast("Deleted ", label(person.person));
    location.replace("#/people");
  }

  async function move(face) {
    const target = await choosePerson(context, "Whose face is this?", "Move", person);
    return target && moveFace(context, face, target);
  }

  const tile = (face, turn) =>
    h(
      "li.tile",
      null,
      thumbnail({ session, signal: turn }, face),
      h("span.hint", null, face.quality ? `Quality ${Math.round(100 * face.quality.score)}%` : "From an embedding"),
      faults(face.quality) && tag(faults(face.quality), "warn"),
      actions(
        button("Move", thenReload(() => move(face)), { kind: "quiet" }),
        button(null, thenReload(() => deleteFace(context, face)), { kind: "quiet", symbol: "trash", name: "Delete face" }),
      ),
    );
  const faces = pager(
    signal,
    (cursor, turn) => session.api.get(`${route}/faces`, { cursor, limit: PAGE_SIZE }, turn),
    (listed, turn) => (listed.length ? h("ul.tiles", null, listed.map((face) => tile(face, turn))) : h("p.nothing", null, "With no face, this person cannot match.")),
  );
  await faces.restart();

  const hasMetadata = Object.keys(person.metadata).length > 0;
  return [
    h("a.back", { href: "#/people" }, icon("back"), "People"),
    heading(
      label(person.person),
      `${count(person.faces, "face")} · added ${day(person.created_at)}`,
      button("Add photos", thenReload(() => addPhotos(context, person)), { kind: "primary", symbol: "add" }),
      button("Rename", thenReload(rename)),
      button("Merge", thenReload(merge)),
      button(person.suspended ? "Restore" : "Suspend", thenReload(() => change({ suspended: !person.suspended }))),
      button("Delete", remove, { kind: "plain.risky" }),
    ),
    person.suspended && notice("warn", "Suspended: this person never matches until restored."),
    faces.element,
    hasMetadata && h("section.card.stack", null, h("h2", null, "Metadata"), h("pre", null, JSON.stringify(person.metadata, null, 2))),
  ];
}
