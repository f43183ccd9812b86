// The dialog that enrolls photos or a whole folder: choose, name, then watch.

import { fill, h, label } from "../lib/dom.js";
import { count, headcount } from "../lib/words.js";
import { actions, button, field, nameInput, select } from "./controls.js";
import { enrollmentProgress } from "./enrollment.js";
import { openDialog } from "./feedback.js";
import { icon } from "./icons.js";
import { acceptDrops, cameraButton, chooseButton } from "./photo-input.js";

const NAMES_PREVIEWED = 3;

const whereabouts = (file) => file.webkitRelativePath || file.name;
const isHidden = (file) => whereabouts(file).split("/").some((part, at) => at && part.startsWith("."));
const stem = (file) => file.name.replace(/\.[^.]*$/, "");

/** The folder just below the chosen one, if the file is in any. */
const subfolder = (file) => whereabouts(file).split("/").slice(1, -1)[0];

/** With `person`, every photo goes to them. Gives a true value if any was sent. */
export async function addPhotos({ session }, person) {
  let enrolling;
  const body = h("div");
  const cancel = () => button("Cancel", () => dialog.close());

  function choose() {
    const buttons = actions(
      chooseButton("Choose photos", onFiles, { multiple: true, kind: "primary" }),
      chooseButton("Folder", onFiles, { folder: true }),
      cameraButton(onFiles),
    );
    const hint = person ? "Drop photos here, with one face in each." : "Drop photos here, or choose a folder that has a subfolder for each person.";
    const zone = h("div.stage.prompt", null, h("span.emblem", null, icon("photo")), h("p", null, hint), buttons);
    return h("div.stack", null, acceptDrops(zone, onFiles), actions(cancel()));
  }

  function onFiles(given) {
    const files = given.filter((file) => !isHidden(file));
    files.sort((a, b) => whereabouts(a).localeCompare(whereabouts(b), undefined, { numeric: true }));
    if (person) start(files, () => person.person);
    else fill(body, naming(session, files, start, cancel())).querySelector("input:enabled, .primary").focus();
  }

  function start(files, nameOf) {
    const photos = files.map((file) => ({ file, where: whereabouts(file), person: nameOf(file) }));
    const { element, finished } = enrollmentProgress(session, photos, dialog);
    enrolling = finished;
    fill(body, element).querySelector("button").focus();
  }

  fill(body, choose());
  const dialog = openDialog(person ? ["Add photos of ", label(person.person)] : "Add people", body);
  await dialog.closed;
  await enrolling;
  return Boolean(enrolling);
}

function naming(session, files, start, cancel) {
  const name = nameInput(session);
  const nameField = field("Name", name);
  const rules = { typed: () => name.value.trim(), file: stem, folder: subfolder };
  const options = [["typed", "One name for all"], ["file", "Each file's name"]];
  const nested = files.some(subfolder);
  if (nested) options.push(["folder", "Each subfolder's name"]);
  // Splitting one person is easy to mend, and lumping several together is not.
  const likeliest = nested ? "folder" : files[0]?.webkitRelativePath ? "file" : "typed";
  const rule = select(options, likeliest, { "aria-label": "Names" });
  const preview = h("p.hint");

  function update() {
    nameField.hidden = name.disabled = rule.value !== "typed";
    const names = [...new Set(files.map(rules[rule.value]))].filter(Boolean);
    const first = names.slice(0, NAMES_PREVIEWED).map((text, at) => [at ? ", " : ": ", label(text)]);
    fill(preview, count(files.length, "photo"), names.length && ` of ${headcount(names.length)}`, first, names.length > NAMES_PREVIEWED && " …");
  }

  function onsubmit(event) {
    event.preventDefault();
    start(files, rules[rule.value]);
  }

  update();
  const buttons = actions(cancel, h("button.primary", null, "Enroll"));
  return h("form.stack", { onsubmit, oninput: update }, field("Names", rule), nameField, preview, buttons);
}
