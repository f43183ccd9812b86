// What to do first, for a gallery with nobody in it.

import { h } from "../lib/dom.js";
import { addPhotos } from "./add-photos.js";
import { actions, button, emptyState } from "./controls.js";

const STEPS = [
  ["Add people", "One clear photo of each is enough. A folder adds everybody at once."],
  ["Identify a photo", "Each face comes back with a name, or as unknown."],
  ["Connect your program", ["Everything here is an HTTP call: see the ", h("a", { href: "docs" }, "API docs"), "."]],
];

export function welcome(context) {
  const title = "Nobody is enrolled yet";
  if (!context.session.may("enroll")) {
    return emptyState("people", title, "This key can only identify. Somebody with an enroll key must add people first.");
  }
  const add = async () => (await addPhotos(context)) && context.reload();
  return emptyState(
    "people",
    title,
    "faceodds names only the people whom you have shown it.",
    h("ol.steps", null, STEPS.map(([step, words]) => h("li", null, h("b", null, step), h("p", null, words)))),
    actions(button("Add your first person", add, { kind: "primary", symbol: "add" })),
  );
}
