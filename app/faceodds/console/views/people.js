// The gallery's people, a page at a time.

import { h, label } from "../lib/dom.js";
import { count, headcount } from "../lib/words.js";
import { addPhotos } from "../parts/add-photos.js";
import { personLink } from "../parts/changes.js";
import { button, heading, tag } from "../parts/controls.js";
import { peopleSearch } from "../parts/people-search.js";
import { thumbnail } from "../parts/thumbnail.js";
import { welcome } from "../parts/welcome.js";
import { personView } from "./person.js";

const PAGE_SIZE = 48;

export async function peopleView(context) {
  if (context.place.id) return personView(context);
  const { people, faces, name } = context.session.gallery;
  const lead = `${headcount(people)} and ${count(faces, "face")} in ${name}.`;
  if (!people) return [heading("People", lead), welcome(context)];
  const add = async () => (await addPhotos(context)) && context.reload();
  const grid = (listed, page) => h("ul.tiles", null, listed.map((person) => tile(page, person)));
  return [
    heading("People", lead, button("Add people", add, { kind: "primary", symbol: "add" })),
    await peopleSearch(context, PAGE_SIZE, grid),
  ];
}

function tile(context, person) {
  const name = h("span.name", null, label(person.person));
  const size = h("span.hint", null, count(person.faces, "face"));
  return h("li.tile", null, personLink(context, person, thumbnail(context, person.first_face_id), name, size, person.suspended && tag("Suspended", "warn")));
}
