// The form of a gallery's settings. A change that does harm needs the user's word for it.

import { fill, h } from "../lib/dom.js";
import { oneIn } from "../lib/words.js";
import { field, tick } from "./controls.js";
import { notice } from "./feedback.js";

export const DEFAULT_GALLERY = "default";
const LOOSEST_DEFAULT_RATE = 0.001;

function valueOf({ type, checked, value }) {
  if (type === "number") return value ? Number(value) : null;
  return type === "checkbox" ? checked : value;
}

/** `values()` gives every setting, and `changes()` only those that the user has changed. */
export function gallerySettings(gallery) {
  const box = (name, attributes) => h("input", { name, value: gallery[name], ...attributes });
  const flag = (name, text) => tick(text, { name, checked: gallery[name] });
  const name = box("name", { required: true, readonly: gallery.name === DEFAULT_GALLERY, maxlength: 64, autocomplete: "off", pattern: "[A-Za-z0-9][A-Za-z0-9_.\\-]*" });
  const rate = box("max_false_match_rate", { type: "number", step: "any", min: 0, max: 1, placeholder: "Default" });
  const days = box("sighting_days", { type: "number", step: "any", min: 0, placeholder: "For good" });
  const crops = flag("keep_crops", "Keep a crop of each face");

  /** `harm` says what the control's new value would do, if anything. */
  function consent(control, harm) {
    const element = h("div");
    control.addEventListener("input", ({ target }) => {
      const words = target.name in changes() && harm(valueOf(target));
      fill(element, words && notice("warn", tick(`I understand that ${words}`, { required: true })));
    });
    return element;
  }

  const content = h(
    "div.stack",
    null,
    field("Name", name, "Letters, digits, dots, dashes and underscores."),
    field("Highest false-match rate", rate, `The risk, in each search, of naming a stranger. The default is ${LOOSEST_DEFAULT_RATE} at most.`),
    consent(rate, (value) => value > LOOSEST_DEFAULT_RATE && value < 1 && `up to ${value > 0.1 ? `${Math.round(100 * value)}% of` : oneIn(value)} strangers will be given somebody's name`),
    h("div.field", null, crops, h("p.hint", null, "Thumbnails need crops, and so does a move to another model.")),
    consent(crops, (keeps) => gallery.name && !keeps && "this erases the crops of faces and of sightings for good"),
    flag("audit_decisions", "Record each decision in the audit log"),
    field("Days that a sighting lasts", days, "Counted from when it was added."),
    consent(days, (value) => gallery.name && value && value < (gallery.sighting_days ?? Infinity) && "older sightings are erased at once"),
    flag("identify_keys_add_sightings", "Let identify keys, such as a camera's, add sightings"),
  );

  const values = () => Object.fromEntries([...content.querySelectorAll("[name]")].map((input) => [input.name, valueOf(input)]));
  const opened = values();
  const changes = () => Object.fromEntries(Object.entries(values()).filter(([setting, value]) => value !== opened[setting]));
  return { content, values, changes };
}
