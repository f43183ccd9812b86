// Galleries and their settings.

import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { headcount, number, oneIn } from "../lib/words.js";
import { actions, button, field, heading, table, tag, tick } from "../parts/controls.js";
import { ask } from "../parts/feedback.js";

const DEFAULT_GALLERY = "default";

export async function galleriesView({ session, reload }) {
  const { api } = session;
  await session.loadGalleries();

  async function create() {
    const content = settingsForm({ keep_crops: true });
    const made = await ask({ title: "New gallery", content, verb: "Create", submit: (form) => api.send("POST", "galleries", settingsIn(form)) });
    if (!made) return;
    await session.loadGalleries();
    session.choose(made.name);
    reload();
  }

  async function edit(gallery) {
    const wasChosen = gallery.name === session.gallery.name;
    const submit = (form) => api.send("PATCH", path`galleries/${gallery.name}`, settingsIn(form));
    const saved = await ask({ title: `Settings of ${gallery.name}`, content: settingsForm(gallery), verb: "Save", submit });
    if (!saved) return;
    await session.loadGalleries();
    if (wasChosen) session.choose(saved.name);
    reload();
  }

  async function remove({ name, people }, verb) {
    const typed = h("input", { required: true, autocomplete: "off", pattern: name.replaceAll(".", "\\.") });
    const content = [h("p", null, `This erases ${headcount(people)} with all their faces, and cannot be undone.`), field(`Type ${name} to confirm`, typed)];
    const submit = () => api.send("DELETE", path`galleries/${name}`);
    if (await ask({ title: `${verb} ${name}?`, content, verb, danger: true, submit })) reload();
  }

  function row(gallery) {
    const verb = gallery.name === DEFAULT_GALLERY ? "Empty" : "Delete";
    const rate = gallery.max_false_match_rate;
    return [
      [h("b", null, gallery.name), " ", !gallery.keep_crops && tag("No crops"), " ", gallery.audit_decisions && tag("Audited")],
      number(gallery.people),
      number(gallery.faces),
      rate ? oneIn(rate) : "Default",
      actions(button("Settings", () => edit(gallery)), button(verb, () => remove(gallery, verb), { kind: "plain.risky" })),
    ];
  }

  const add = session.ownsService && button("New gallery", create, { kind: "primary", symbol: "add" });
  return [
    heading("Galleries", "Each is a separate set of people. A search looks in one.", add),
    table(["Name", "People", "Faces", "False matches", ""], session.galleries.map(row)),
  ];
}

function settingsForm({ name, max_false_match_rate: rate, keep_crops, audit_decisions }) {
  const nameBox = h("input", { name: "name", value: name, required: true, readonly: name === DEFAULT_GALLERY, maxlength: 64, autocomplete: "off", pattern: "[A-Za-z0-9][A-Za-z0-9_.\\-]*" });
  const rateBox = h("input", { name: "rate", type: "number", step: "any", min: 0, max: 1, value: rate, placeholder: "Default" });
  const crops = tick("Keep a crop of each face", { name: "keep_crops", checked: keep_crops });
  const erasure = name && keep_crops && tick("I understand that this erases the crops for good", { required: true });
  const consent = h("div");
  crops.addEventListener("change", ({ target }) => consent.replaceChildren(...(erasure && !target.checked ? [erasure] : [])));
  return [
    field("Name", nameBox, "Letters, digits, dots, dashes and underscores."),
    field("Highest false-match rate", rateBox, "The risk, in each search, of naming a stranger. The default is 0.001 at most."),
    h("div.field", null, crops, h("p.hint", null, "Thumbnails need crops, and so does a move to another model.")),
    consent,
    tick("Record each decision in the audit log", { name: "audit_decisions", checked: audit_decisions }),
  ];
}

function settingsIn(form) {
  return {
    name: form.get("name"),
    max_false_match_rate: form.get("rate") ? Number(form.get("rate")) : null,
    keep_crops: form.has("keep_crops"),
    audit_decisions: form.has("audit_decisions"),
  };
}
