// One person: their faces, and all that can be done to them.

import { h, label } from "../lib/dom.js";
import { refusal } from "../lib/problem.js";
import { count, day, faults } from "../lib/words.js";
import { addPhotos } from "../parts/add-photos.js";
import { choosePerson, deleteFace, deletePerson, markDifferent, mergePeople, moveFace, personLink } from "../parts/changes.js";
import { actions, backLink, button, field, heading, nameInput, tag } from "../parts/controls.js";
import { ask, notice } from "../parts/feedback.js";
import { pager } from "../parts/pager.js";
import { timeline } from "../parts/sighting-tiles.js";
import { strip, thumbnail, withFaces } from "../parts/thumbnail.js";

const PAGE_SIZE = 48;

export async function personView(context) {
  const { session, signal, place, reload } = context;
  const { api } = session;
  const route = session.personPath({ person_id: place.id });
  const [person, different] = await Promise.all([api.get(route, {}, signal), api.all(`${route}/different`, signal)]);
  const thenReload = (action) => async () => (await action()) && reload();

  async function rename() {
    const shown = await withFaces(context, person);
    const input = nameInput(session, shown.person);
    const untouched = input.value;
    async function submit() {
      if (input.value === untouched) return;
      const { person: latest } = await api.get(route);
      if (latest === shown.person) return api.send("PATCH", route, { person: input.value });
      shown.person = latest;
      throw refusal(`Somebody has just renamed this person to “${latest}”. Confirm again to replace that.`);
    }
    return ask({ title: "Rename", content: [shown.strip, field("Name", input)], verb: "Rename", submit });
  }

  async function merge() {
    const other = await choosePerson(context, ["Who else is ", label(person.person), "?"], (await withFaces(context, person)).strip, person);
    return other && mergePeople(context, person, other);
  }

  async function move(face) {
    const target = await choosePerson(context, "Whose face is this?", strip(context, [face.face_id]), person);
    return target && moveFace(context, face, target);
  }

  const tile = (face, page) =>
    h(
      "li.tile",
      null,
      thumbnail(page, face.face_id),
      h("span.hint", null, face.quality ? `Quality ${Math.round(100 * face.quality.score)}%` : "From an embedding"),
      faults(face.quality) && tag(faults(face.quality), "warn"),
      actions(
        button("Move", thenReload(() => move(face)), { kind: "quiet" }),
        button(null, thenReload(() => deleteFace(context, face)), { kind: "quiet", symbol: "trash", name: "Delete face" }),
      ),
    );
  const faces = pager(
    context,
    `${route}/faces`,
    () => ({ limit: PAGE_SIZE }),
    (listed, page) => (listed.length ? h("ul.tiles", null, listed.map((face) => tile(face, page))) : h("p.nothing", null, "With no face, this person cannot match.")),
  );
  await faces.refresh();

  const lookAlike = (other) =>
    h("li.choice", null, thumbnail(context, other.first_face_id), h("span.name", null, personLink(context, other)), button("Undo", thenReload(() => markDifferent(context, person, other, { undo: true }))));
  const hasMetadata = Object.keys(person.metadata).length > 0;
  return [
    backLink(context.listAddress, "People"),
    heading(
      label(person.person),
      `${count(person.faces, "face")} · added ${day(person.created_at)}`,
      button("Add photos", thenReload(async () => addPhotos(context, await api.get(route))), { kind: "primary", symbol: "add" }),
      button("Rename", thenReload(rename)),
      button("Merge", thenReload(merge)),
      button(person.suspended ? "Restore" : "Suspend", thenReload(() => api.send("PATCH", route, { suspended: !person.suspended }))),
      button("Delete", async () => (await deletePerson(context, person)) && location.replace(context.listAddress), { kind: "plain.risky" }),
    ),
    person.suspended && notice("warn", "Suspended: this person never matches until restored."),
    faces.element,
    session.gallery.sightings > 0 && (await timeline(context, person)),
    different.length > 0 && h("section.card.stack", null, h("h2", null, "Marked as different people"), h("ul", null, different.map(lookAlike))),
    hasMetadata && h("section.card.stack", null, h("h2", null, "Metadata"), h("pre", null, JSON.stringify(person.metadata, null, 2))),
  ];
}
