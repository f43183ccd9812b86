// How far a pair is from what a match needs, and beneath that the evidence behind its score.

import { h } from "../lib/dom.js";
import { oneIn, RAREST, roughly, signed, significant, termTitle } from "../lib/words.js";

const TERMS_SHOWN = 12;

export function why(found, measure) {
  return h("div.card.stack", null, h("h2", null, "Why"), gauge(found), h("details", null, h("summary", null, "The evidence behind the score"), evidence(found, measure)));
}

/** It draws the two rates that the verdict compares, so it cannot disagree with it. */
function gauge({ match, false_match_rate: rate, max_false_match_rate: limit }) {
  const rarest = Math.min(RAREST, limit / 10);
  const along = (value) => `${100 * Math.min(1, Math.log(value) / Math.log(rarest))}%`;
  const times = match ? limit / Math.max(rate, rarest) : rate / limit;
  const margin = times < 2 ? "only just" : `${rate < rarest ? "over" : "about"} ${roughly(times)} times`;
  const words = match ? `That is ${margin} rarer than a match needs.` : `That is ${margin} too common for a match.`;
  return [
    h("p", null, rate > 0.5 ? "Most strangers look this alike." : `Strangers who look this alike: ${oneIn(rate)}.`, " ", words),
    h(
      "div.gauge",
      { role: "img", "aria-label": match ? "This pair is past the mark for a match" : "This pair falls short of the mark for a match" },
      h("div.track", null, h(`div.reached.${match ? "good" : "short"}`, { style: { width: along(rate) } })),
      h("div.needed", { style: { left: along(limit) } }, h("span", null, `A match needs ${oneIn(limit)}`)),
      h("div.legend.hint", null, h("span", null, "Like any strangers"), h("span", null, "Unmistakable")),
    ),
  ];
}

function evidence({ explanation, score }, measure) {
  if (!explanation) return h("p", null, `The score is ${significant(score)} by the measure “${measure.title}”. Only the learned odds are sums that can be laid out.`);
  const { needed_score: needed, intercept } = explanation;
  const terms = explanation.terms.map((term) => ({ ...term, title: termTitle(term.name) })).sort((a, b) => Math.abs(b.log_odds) - Math.abs(a.log_odds));
  const rest = terms.splice(TERMS_SHOWN);
  if (rest.length) terms.push({ title: `${rest.length} smaller terms`, log_odds: rest.reduce((sum, term) => sum + term.log_odds, 0) });
  terms.push({ title: "Starting odds", log_odds: intercept });
  const longest = Math.max(...[...terms.map((term) => term.log_odds), score, needed].map(Math.abs));
  const row = (title, value, tone, measured) =>
    h(
      "tr",
      null,
      h("th", { scope: "row" }, title, measured !== undefined && h("span.hint", null, ` ${significant(measured)}`)),
      h("td.scale", null, h(`div.${value > 0 ? "for" : "against"}.${tone}`, { style: { width: `${(50 * Math.abs(value)) / longest}%` } })),
      h("td", null, signed(value)),
    );
  const legend = h("th", null, h("div.legend", null, h("span", null, "Less alike"), h("span", null, "More alike")));
  return [
    h("p.lead", null, "Each measurement adds to the score or takes from it. No one of them decides: the sum must reach what a match needs."),
    h(
      "table.evidence",
      null,
      h("thead", null, h("tr", null, h("th", null, "Measurement"), legend, h("th", null, "Adds"))),
      h("tbody", null, terms.map((term) => row(term.title, term.log_odds, "term", term.distance))),
      h("tfoot", null, row("Score", score, needed !== null && score >= needed ? "good" : "short"), needed !== null && row("A match needs", needed, "mark")),
    ),
  ];
}
