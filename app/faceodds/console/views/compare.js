// Do two photos show one person, and why?

import { fill, h } from "../lib/dom.js";
import { turns } from "../lib/tasks.js";
import { certainty, faults, whyNoMatch } from "../lib/words.js";
import { heading, measurePicker, tag } from "../parts/controls.js";
import { faceSlot } from "../parts/face-slot.js";
import { reportingIn } from "../parts/feedback.js";
import { acceptPastes } from "../parts/photo-input.js";
import { why } from "../parts/why.js";

const SIDES = ["first", "second"];

export async function compareView(context) {
  const { session } = context;
  const slots = SIDES.map((side) => faceSlot(context, side, `The ${side} photo`, `Drop the ${side} photo here`, compare));
  const picker = measurePicker(context, compare);
  const result = h("section.stack", { "aria-label": "Result", "aria-live": "polite" });
  const nextTurn = turns(context.signal);

  function compare() {
    const signal = nextTurn();
    const [first, second] = slots.map((slot) => slot.chosen);
    if (!first || !second) return fill(result);
    const { measure } = picker;
    const fields = { image: first.file, eyes: first.eyes, other: second.file, other_eyes: second.eyes, measure: measure.name, explain: measure.name.startsWith("optimal") };
    return reportingIn(result, async () => {
      fill(result, h("div.card.waiting", null, "Comparing…"));
      const found = await session.api.upload("compare", fields, signal);
      // The numbers of a face that cannot be judged mean nothing.
      fill(result, verdict(found), found.reason !== "poor_quality" && why(found, measure));
    });
  }

  acceptPastes(context.signal, (file) => slots[slots[0].chosen ? 1 : 0].put(file));
  await compare();
  return [
    heading("Compare", "Do two photos show one person? Nothing is stored.", picker.element),
    h("div.pair", null, slots.map(({ element }) => element)),
    result,
  ];
}

function verdict(found) {
  const title = found.match ? "Same person" : found.reason === "not_alike" ? "No match" : "Cannot tell";
  const poor = [found, found.other].map(({ quality }, at) => faults(quality) && h("p.caution", null, `The ${SIDES[at]} face is ${faults(quality)}.`));
  return h(
    "div.card.verdict",
    null,
    h("div.title", null, h("h2", null, title), found.match && tag(certainty(found), "good")),
    h("p", null, found.match ? "These faces are more alike than strangers are." : whyNoMatch(found)),
    poor,
  );
}
