// Enrolling photos or a whole folder. Each face is shown under its name before anything is stored.

import { fill, h, label, whenNear } from "../lib/dom.js";
import { refusal, unlessPassing } from "../lib/problem.js";
import { lanes, once } from "../lib/tasks.js";
import { count, headcount } from "../lib/words.js";
import { actions, field, select, whileBusy } from "./controls.js";
import { enrolling } from "./enrollment.js";
import { notice, reportingIn } from "./feedback.js";
import { icon } from "./icons.js";
import { nameField } from "./name-field.js";
import { photosDialog } from "./photos-dialog.js";

const COMPARISONS_AT_ONCE = 2;

const RULES = {
  typed: { title: "One name for all" },
  file: { title: "Each file's name", nameOf: ({ file }) => file.name.replace(/\.[^.]*$/, "") },
  folder: { title: "The folder that each photo is in", nameOf: ({ folders }, top) => folders.slice(top).at(-1) },
  top: { title: "Each top subfolder's name", nameOf: ({ folders }, top) => folders[top] },
};

/** With `person`, every photo goes to them. Gives true if any was sent. */
export function addPhotos(context, person) {
  const title = person ? ["Add photos of ", label(person.person)] : "Add people";
  const words = person ? "Drop photos or a folder here." : "Drop photos here, or a folder that has a subfolder for each person.";
  return photosDialog(context, title, words, (inDialog, photos, start, cancel) => review(inDialog, photos, start, cancel, person));
}

function review(context, photos, start, cancel, person) {
  const name = nameField(context);
  // The one folder that holds all the others is nobody's name.
  const top = Number(new Set(photos.map(({ folders }) => folders[0])).size === 1 && photos.some(({ folders }) => folders.length > 1));
  const depth = photos.reduce((most, { folders }) => Math.max(most, folders.length - top), 0);
  const offered = Object.entries(RULES).slice(0, 2 + Math.min(depth, 2));
  const isOneFolder = !top && new Set(photos.map(({ folders }) => folders[0])).size === 1;
  // Splitting one person is easy to mend, and lumping several together is not.
  const likeliest = person || !depth ? "typed" : isOneFolder ? "file" : "folder";
  const rule = select(offered.map(([value, { title }]) => [value, title]), likeliest, { onchange: arrange, "aria-label": "Names" });
  const summary = h("p.hint", { role: "status" });
  const warning = h("div");
  const sheet = h("div.sheet");
  const problem = h("div");
  const confirm = h("button.primary", null, "Enroll");
  const isUnlike = unlikeTest(context, photos, person);
  const tiles = new Map(photos.map((photo) => [photo, tile(photo, () => rule.value === "typed" && isUnlike(photo), recount)]));

  const nameOf = (photo) => (rule.value === "typed" ? "" : RULES[rule.value].nameOf(photo, top));
  const ticked = () => photos.filter((photo) => tiles.get(photo).box.checked);

  function recount() {
    const names = new Set(ticked().map(nameOf).filter(Boolean));
    fill(summary, count(ticked().length, "photo"), names.size && ` of ${headcount(names.size)}`, ". Untick any to leave it out.");
    const isMixed = photos.some((photo) => tiles.get(photo).isUnlike);
    fill(warning, isMixed && notice("warn", `Some of these faces do not match ${person ? "this person" : "the first"}, so they are unticked. Tick only those that are the same person.`));
  }

  function arrange() {
    name.element.hidden = name.input.disabled = Boolean(person) || rule.value !== "typed";
    const groups = [...Map.groupBy(photos, nameOf)];
    const group = ([its, theirs]) => h("section", null, its !== "" && h("h3", null, its ? label(its) : "In nobody's folder"), h("div.strip", null, theirs.map((photo) => tiles.get(photo).element())));
    fill(sheet, groups.map(group));
    recount();
  }

  async function submit() {
    const before = ticked().length;
    if (rule.value === "typed") await Promise.all([...tiles.values()].map(({ look }) => look()));
    // The warning has only now appeared.
    if (ticked().length < before) return;
    if (!before) throw refusal("No photo is ticked.");
    const chosen = ticked();
    for (const [its, theirs] of Map.groupBy(chosen, nameOf)) {
      const target = its === "" ? { ...(person ?? name.target) } : its && { person: its };
      for (const photo of theirs) Object.assign(photo, { target, lane: target });
    }
    start(chosen, enrolling(context, chosen));
  }

  function onsubmit(event) {
    event.preventDefault();
    whileBusy(confirm, () => reportingIn(problem, submit));
  }

  arrange();
  return h("form.stack", { onsubmit }, !person && field("Names", rule), name.element, summary, warning, sheet, problem, actions(cancel, confirm));
}

/** Gives a test of whether a photo's one face fails to match the person's, or else the first photo's. */
function unlikeTest({ session, signal }, photos, person) {
  const inLane = lanes(COMPARISONS_AT_ONCE);
  const ask = (route, fields) => inLane(() => session.api.upload(route, fields, signal));
  const first = once(async () => {
    for (const photo of photos) if ((await photo.picture().catch(unlessPassing))?.faces.length === 1) return photo;
  });
  return async (photo) => {
    const image = photo.file;
    if (person?.faces) {
      // Verify goes by name, and that may have changed since the dialog opened.
      const { person: name } = await session.api.get(session.personPath(person), {}, signal);
      return (await ask("verify", { image, person: name, gallery: session.gallery.name }).catch(unlessPassing))?.reason === "not_alike";
    }
    return photo !== (await first()) && (await ask("compare", { image, other: (await first()).file })).reason === "not_alike";
  };
}

/** `element()` starts it afresh. `look()` settles once it shows all that there is to know. */
function tile(photo, isUnlike, onchange) {
  const box = h("input", { type: "checkbox", checked: true, "aria-label": photo.where, onchange });
  const picture = h("span", null, h("span.thumb", null, icon("photo")));
  const caption = h("span.hint");
  let looking;
  const self = {
    box,
    look: () => looking(),
    element() {
      if (self.isUnlike) box.checked = true;
      self.isUnlike = false;
      looking = once(look);
      return whenNear(h("label.ticked-photo", { title: photo.where }, picture, box, fill(caption)), self.look);
    },
  };

  async function look() {
    const mine = looking;
    const found = await photo.picture().catch(unlessPassing);
    if (found) fill(picture, found.thumbnail());
    if (found?.faces.length !== 1) return fill(caption, !found ? "Unreadable" : found.faces.length ? `${found.faces.length} faces` : "No face");
    if (!(await isUnlike()) || mine !== looking) return;
    self.isUnlike = true;
    box.checked = false;
    fill(caption, h("b.caution", null, "No match"));
    onchange();
  }

  return self;
}
