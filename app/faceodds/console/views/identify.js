// Who is in this photo?

import { Problem } from "../lib/api.js";
import { fill, h, label, turns } from "../lib/dom.js";
import { certainty, faults, headcount, refusal, significant, strangerRisk, whyNoMatch } from "../lib/words.js";
import { personLink } from "../parts/changes.js";
import { button, emptyState, field, heading, measurePicker, nameInput, tag } from "../parts/controls.js";
import { ask, reportingIn, toast } from "../parts/feedback.js";
import { acceptPastes, photoSlot } from "../parts/photo-input.js";
import { Picture } from "../parts/picture.js";
import { thumbnail } from "../parts/thumbnail.js";
import { welcome } from "../parts/welcome.js";

const CANDIDATES = 5;
const EYES = 2;

export function identifyView(context) {
  const { session, signal } = context;
  const { api, gallery } = session;
  const lead = h("span");
  const measure = measurePicker(session, () => picture && search(picture.file));
  const slot = photoSlot("Photo", "Drop or paste a photo here", search);
  const results = h("section.stack", { "aria-label": "Faces", "aria-live": "polite" });
  const nextTurn = turns(signal);
  let picture;

  const showSize = () => fill(lead, gallery.people ? `Search among ${headcount(gallery.people)} in ${gallery.name}.` : `The gallery ${gallery.name} is empty.`);

  async function search(file) {
    const turn = nextTurn();
    const shown = file === picture?.file ? picture : await Picture.of(file);
    turn.throwIfAborted();
    picture = shown;
    slot.show(picture.figure());
    fill(results, h("div.card.waiting", null, "Looking…"));
    await reportingIn(results, async () => {
      const fields = { image: file, gallery: gallery.name, measure: measure.control.value, limit: CANDIDATES };
      const { faces } = await api.upload("identify", fields, turn);
      slot.show(shown.figure(faces.map(mark)));
      const cards = faces.map((face, at) => faceCard({ session, signal: turn }, shown, face, () => enroll(shown, faces, at)));
      fill(results, cards.length ? cards : emptyState("identify", "No face found", "Try a closer, sharper or brighter photo."));
    });
  }

  async function enroll(shown, faces, at) {
    const name = field("Name", nameInput(session), "A name that is taken adds this face to that person.");
    const enrolled = await ask({
      title: "Enroll this face",
      content: h("div.beside", null, shown.cutout(faces[at].box), name),
      verb: "Enroll",
      async submit(form) {
        const fields = { image: shown.file, gallery: gallery.name, person: form.get("person") };
        if (faces.length > 1) {
          const found = await api.upload("detect", { image: shown.file });
          fields.eyes = JSON.stringify(found.faces[at].landmarks.slice(0, EYES));
        }
        return api.upload("enroll", fields).catch((problem) => {
          throw new Problem(problem.code, refusal(problem));
        });
      },
    });
    if (!enrolled) return;
    toast("Enrolled ", label(enrolled.person));
    await Promise.all([session.recount().then(showSize), search(shown.file)]);
  }

  showSize();
  acceptPastes(signal, ([file]) => search(file));
  const waiting = "Each face gets a name, or is called unknown. The photo is not stored.";
  fill(results, gallery.people ? emptyState("identify", "Who is this?", waiting) : welcome(context));
  return [heading("Identify", lead, measure.element), h("div.workbench", null, slot.element, results)];
}

function mark({ box, match }) {
  return { box, tone: match ? "good" : "unknown", text: match ? label(match.person) : "Unknown" };
}

function faceCard(context, picture, { box, quality, match, reason, candidates }, enroll) {
  const mayEnroll = context.session.may("enroll");
  const verdict = match
    ? [
        h("div.title", null, h("h2", null, mayEnroll ? personLink(match) : label(match.person)), tag(certainty(match), match.probability >= 0.8 ? "good" : "warn")),
        h("p", null, strangerRisk(match)),
      ]
    : [h("div.title", null, h("h2", null, "Unknown")), h("p", null, whyNoMatch({ reason }))];
  const poor = faults(quality) && h("p.caution", null, `The face is ${faults(quality)}.`);
  const offer = !match && mayEnroll && button("Enroll", enroll, { kind: "primary", symbol: "add" });
  return h(
    "article.card.face",
    null,
    h("div.beside", null, picture.cutout(box), h("div.verdict", null, verdict, poor), offer),
    candidates.length > 0 && [
      h("h3", null, match ? "Ranking" : "Nearest people, none of them a match"),
      h("ol.candidates", null, candidates.map((one) => candidate(context, one, one.person_id === match?.person_id))),
    ],
  );
}

function candidate(context, person, isMatch) {
  return h(
    isMatch ? "li.matched" : "li",
    { title: strangerRisk(person) },
    thumbnail(context, person),
    h("span.name", null, label(person.person)),
    h("span.outcome", null, isMatch ? "Match" : "No match"),
    h("span.hint", null, h("span.unit", null, "score "), significant(person.score)),
  );
}
