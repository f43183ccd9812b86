// Galleries and their settings.

import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { refusal } from "../lib/problem.js";
import { count, headcount, number, oneIn } from "../lib/words.js";
import { actions, button, field, heading, table, tag } from "../parts/controls.js";
import { ask, askAfresh } from "../parts/feedback.js";
import { DEFAULT_GALLERY, gallerySettings } from "../parts/gallery-settings.js";

export async function galleriesView({ session, place, reload }) {
  const { api } = session;
  await session.loadGalleries();
  const routeOf = ({ name }) => path`galleries/${name}`;

  function reloadIn(name) {
    place.setQuery({ gallery: name });
    return reload();
  }

  async function create() {
    const settings = gallerySettings({ keep_crops: true });
    const made = await ask({ title: "New gallery", content: settings.content, verb: "Create", submit: () => api.send("POST", "galleries", settings.values()) });
    if (made) reloadIn(made.name);
  }

  async function edit(listed) {
    const route = routeOf(listed);
    let seen = await api.get(route);
    const settings = gallerySettings(seen);
    async function submit() {
      const changes = settings.changes();
      const [before, now] = [seen, (seen = await api.get(route))];
      if (Object.keys(changes).some((name) => ![before[name], changes[name]].includes(now[name]))) {
        throw refusal("Somebody has just changed the same setting, and nothing was saved. Save again to replace their choice.");
      }
      return api.send("PATCH", route, changes);
    }
    const saved = await ask({ title: `Settings of ${listed.name}`, content: settings.content, verb: "Save", submit });
    if (saved) reloadIn(listed.name === session.gallery.name ? saved.name : session.gallery.name);
  }

  async function remove(gallery, verb) {
    const { name } = gallery;
    const typed = h("input", { required: true, autocomplete: "off", pattern: name.replaceAll(".", "\\.") });
    const removed = await askAfresh({
      title: `${verb} ${name}?`,
      load: () => api.get(routeOf(gallery)),
      describe: ({ people, faces, sightings }) =>
        h("p", null, `This erases ${headcount(people)} with ${count(faces, "face")}${sightings ? `, and ${count(sightings, "sighting")}` : ""}. It cannot be undone.`),
      content: field(`Type ${name} to confirm`, typed),
      verb,
      danger: true,
      submit: () => api.send("DELETE", routeOf(gallery)),
    });
    if (!removed) return;
    await session.loadGalleries();
    reloadIn(session.gallery?.name);
  }

  function row(gallery) {
    const verb = gallery.name === DEFAULT_GALLERY ? "Empty" : "Delete";
    const rate = gallery.max_false_match_rate;
    return [
      [h("b", null, gallery.name), " ", !gallery.keep_crops && tag("No crops"), " ", gallery.audit_decisions && tag("Audited")],
      number(gallery.people),
      number(gallery.faces),
      number(gallery.sightings),
      rate ? oneIn(rate) : "Default",
      actions(button("Settings", () => edit(gallery)), button(verb, () => remove(gallery, verb), { kind: "plain.risky" })),
    ];
  }

  const add = session.ownsService && button("New gallery", create, { kind: "primary", symbol: "add" });
  return [
    heading("Galleries", "Each is a separate set of people. A search looks in one.", add),
    table(["Name", "People", "Faces", "Sightings", "False matches"], session.galleries.map(row)),
  ];
}
