// Do two photos show one person, and why?

import { fill, h, turns } from "../lib/dom.js";
import { certainty, faults, oneIn, signed, significant, strangerRisk, whyNoMatch } from "../lib/words.js";
import { heading, measurePicker, tag } from "../parts/controls.js";
import { reportingIn } from "../parts/feedback.js";
import { acceptPastes, photoSlot } from "../parts/photo-input.js";
import { Picture } from "../parts/picture.js";

const SIDES = ["first", "second"];
const TERMS_SHOWN = 12;

export function compareView({ session, signal }) {
  const pictures = [null, null];
  const slots = SIDES.map((side, at) => photoSlot(`The ${side} photo`, `Drop the ${side} photo here`, (file) => put(at, file)));
  const measure = measurePicker(session, compare);
  const result = h("section.stack", { "aria-label": "Result", "aria-live": "polite" });
  const nextTurn = turns(signal);

  async function put(at, file) {
    pictures[at] = await Picture.of(file);
    await compare();
  }

  async function compare() {
    const turn = nextTurn();
    pictures.forEach((picture, at) => picture && slots[at].show(picture.figure()));
    if (pictures.includes(null)) return;
    const [image, other] = pictures.map(({ file }) => file);
    const { value } = measure.control;
    fill(result, h("div.card.waiting", null, "Comparing…"));
    await reportingIn(result, async () => {
      const fields = { image, other, measure: value, explain: value.startsWith("optimal") };
      const found = await session.api.upload("compare", fields, turn).catch(inPlainWords);
      const tone = found.match ? "good" : "unknown";
      [found, found.other].forEach(({ box }, at) => slots[at].show(pictures[at].figure([{ box, tone }])));
      fill(result, verdict(found), why(found));
    });
  }

  acceptPastes(signal, ([file]) => put(pictures[0] ? 1 : 0, file));
  return [
    heading("Compare", "Do two photos show one person? Nothing is stored.", measure.element),
    h("div.pair", null, slots.map(({ element }) => element)),
    result,
  ];
}

function inPlainWords(problem) {
  if (problem.code === "no_face") {
    problem.message = `No face was found in the ${SIDES[problem.message.includes("`other`") ? 1 : 0]} photo.`;
  }
  throw problem;
}

function verdict(found) {
  const poor = [found, found.other].map(({ quality }, at) => faults(quality) && h("p.caution", null, `The ${SIDES[at]} face is ${faults(quality)}.`));
  return h(
    "div.card.verdict",
    null,
    h("div.title", null, h("h2", null, found.match ? "Same person" : "No match"), found.match && tag(certainty(found), "good")),
    found.reason && h("p", null, whyNoMatch(found)),
    found.reason !== "poor_quality" && h("p", null, `${strangerRisk(found)} A match needs ${oneIn(found.max_false_match_rate)} or rarer.`),
    poor,
    h("p.hint", null, `Score ${significant(found.score)} by ${found.measure}.`),
  );
}

function why({ explanation, score }) {
  if (!explanation) return h("p.hint", null, "Only the optimal measures are sums of evidence that can be laid out.");
  const terms = explanation.terms.toSorted((a, b) => Math.abs(b.log_odds) - Math.abs(a.log_odds));
  const rest = terms.splice(TERMS_SHOWN);
  if (rest.length) terms.push({ name: `${rest.length} smaller terms`, log_odds: rest.reduce((sum, term) => sum + term.log_odds, 0) });
  terms.push({ name: "starting odds", log_odds: explanation.intercept });
  const longest = Math.max(...terms.map((term) => Math.abs(term.log_odds)));
  const row = ({ name, distance, log_odds: added }) =>
    h(
      "tr",
      null,
      h("th", { scope: "row" }, name, distance !== undefined && h("span.hint", null, ` = ${significant(distance)}`)),
      h("td.scale", null, h(`div.${added > 0 ? "for" : "against"}`, { style: { width: `${(50 * Math.abs(added)) / longest}%` } })),
      h("td", null, signed(added)),
    );
  const legend = h("th.legend", null, h("span", null, "Different"), h("span", null, "Same"));
  return h(
    "div.card.stack",
    null,
    h("div", null, h("h2", null, "Why"), h("p.lead", null, "What each elementary distance added to the log odds that this is one person.")),
    h(
      "table.evidence",
      null,
      h("thead", null, h("tr", null, h("th", null, "Distance"), legend, h("th", null, "Added"))),
      h("tbody", null, terms.map(row)),
      h("tfoot", null, h("tr", null, h("th", { scope: "row", colspan: 2 }, "Score"), h("td", null, signed(score)))),
    ),
  );
}
