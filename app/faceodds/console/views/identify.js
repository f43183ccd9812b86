// Who is in this photo?

import { fill, h, label } from "../lib/dom.js";
import { turns } from "../lib/tasks.js";
import { certainty, count, faults, headcount, significant, strangerRisk, whyNoMatch } from "../lib/words.js";
import { personLink } from "../parts/changes.js";
import { button, emptyState, heading, measurePicker, tag } from "../parts/controls.js";
import { enrollFace, outcomeOf } from "../parts/enrollment.js";
import { ask, notice, reportingIn } from "../parts/feedback.js";
import { nameField } from "../parts/name-field.js";
import { acceptPastes, photoSlot } from "../parts/photo-input.js";
import { Picture } from "../parts/picture.js";
import { thumbnail } from "../parts/thumbnail.js";
import { welcome } from "../parts/welcome.js";

const CANDIDATES = 5;
const CAMERA_FRAMES = 5;
// With more faces, each one's nearest people are folded away.
const MOST_UNFOLDED = 2;

export async function identifyView(context) {
  const { session } = context;
  const { api, gallery } = session;
  const lead = h("span");
  const picker = measurePicker(context, () => session.photos.identify && search());
  const slot = photoSlot("Photo", "Drop or paste a photo here", take, { frames: CAMERA_FRAMES });
  const results = h("section.stack", { "aria-label": "Faces", "aria-live": "polite" });
  const nextTurn = turns(context.signal);
  let cards = [];

  const showSize = () => fill(lead, gallery.people ? `Search among ${headcount(gallery.people)} in ${gallery.name}.` : `The gallery ${gallery.name} is empty.`);

  function take(...files) {
    session.photos.identify = { files };
    slot.show();
    fill(results, h("div.card.waiting", null, "Looking…"));
    return search();
  }

  /** What is shown stays until the answer comes, so that the page does not jump. */
  function search() {
    const turn = { session, signal: nextTurn() };
    return reportingIn(results, async () => {
      const given = session.photos.identify;
      const [{ picture, faces: found }] = await Promise.all([find(turn, given), session.recount().then(showSize)]);
      const faces = inReadingOrder(found);
      const several = faces.length > 1;
      const frames = faces.map(({ box, match }, at) =>
        picture.frame(box, { tone: match ? "good" : "unknown", name: match?.person ?? "Unknown", number: several && at + 1, onclick: several && (() => point(at, cards)) }),
      );
      cards = faces.map((face, at) => {
        const locate = several && button(String(at + 1), () => point(at, frames), { kind: "badge", name: `Show face ${at + 1} in the photo` });
        return faceCard(turn, picture, face, { locate, unfolded: faces.length <= MOST_UNFOLDED, enroll: () => enroll(picture, face, at) });
      });
      function point(at, targets) {
        for (const list of [frames, cards]) list.forEach((element, its) => element.classList.toggle("current", its === at));
        targets[at].focus({ preventScroll: true });
        targets[at].scrollIntoView({ block: "nearest" });
      }
      slot.show(picture.figure(frames));
      // By the first answer, so that enrolling a face does not move its card.
      given.named ??= faces.map(({ match }) => Boolean(match));
      const namedFirst = [...cards.filter((_, at) => given.named[at]), ...cards.filter((_, at) => !given.named[at])];
      fill(results, several && summary(faces), cards.length ? namedFirst : emptyState("identify", "No face found", "Try a closer, sharper or brighter photo."));
    });
  }

  async function find(turn, given) {
    const { files } = given;
    const fields = { gallery: gallery.name, measure: picker.measure.name, limit: CANDIDATES };
    const picture = (given.picture ??= await Picture.of(turn, files[0]));
    // A burst is pooled as one person, so with several in view one frame must do.
    if (files.length === 1 || picture.faces.length !== 1) {
      return { picture, faces: (await api.upload("identify", { ...fields, image: picture.file }, turn.signal)).faces };
    }
    const face = await api.upload("identify/track", { ...fields, images: files }, turn.signal);
    return { picture: face.best_frame ? await Picture.of(turn, files[face.best_frame]) : picture, faces: [face] };
  }

  async function enroll(picture, { box }, at) {
    const name = nameField(context);
    const enrolled = await ask({
      title: "Enroll this face",
      content: h("div.beside.top", null, picture.cutout(box), name.element),
      verb: "Enroll",
      submit: () => enrollFace(session, name.target, { image: picture.file, eyes: picture.eyesIn(box) }),
    });
    if (!enrolled) return;
    await search();
    const { tone, words } = outcomeOf(enrolled);
    const card = cards[at]?.isConnected ? cards[at] : results;
    card.insertBefore(notice(tone, words), card.children[1] ?? null);
    card.focus({ preventScroll: true });
  }

  showSize();
  acceptPastes(context.signal, take);
  const waiting = "Each face gets a name, or is called unknown. The photo is not stored.";
  fill(results, gallery.people ? emptyState("identify", "Who is this?", waiting) : welcome(context));
  if (session.photos.identify && gallery.people) await search();
  return [heading("Identify", lead, picker.element), h("div.workbench", null, slot.element, results)];
}

/** Row by row, from the left. A face whose middle is below the chin of a row's highest starts the next. */
function inReadingOrder(faces) {
  const middle = ({ box }) => box.y + box.height / 2;
  const rows = [];
  for (const face of faces.toSorted((a, b) => middle(a) - middle(b))) {
    const highest = rows.at(-1)?.[0].box;
    if (highest && middle(face) < highest.y + highest.height) rows.at(-1).push(face);
    else rows.push([face]);
  }
  return rows.flatMap((row) => row.sort((a, b) => a.box.x - b.box.x));
}

function summary(faces) {
  const named = faces.filter(({ match }) => match).length;
  return h("p.tally", null, h("b", null, count(faces.length, "face")), `: ${named} named, ${faces.length - named} unknown`);
}

function faceCard(context, picture, { box, quality, match, reason, candidates }, { locate, unfolded, enroll }) {
  const mayEnroll = context.session.may("enroll");
  const title = match
    ? [h("h2", null, mayEnroll ? personLink(context, match) : label(match.person)), tag(certainty(match), match.probability >= 0.8 ? "good" : "warn")]
    : h("h2", null, "Unknown");
  const poor = faults(quality) && h("p.caution", null, `The face is ${faults(quality)}.`);
  const verdict = h("div.verdict", null, h("div.title", null, locate, title), h("p", null, match ? strangerRisk(match) : whyNoMatch({ reason })), poor);
  const isJudged = reason !== "poor_quality";
  const offer = !match && isJudged && mayEnroll && button("Enroll", enroll, { kind: "primary", symbol: "add" });
  const nearest = h(
    "details",
    { open: unfolded },
    h("summary", null, match ? "Ranking" : "Nearest people, none of them a match"),
    h("ol.candidates", null, candidates.map((one) => candidate(context, one, one.person_id === match?.person_id))),
  );
  return h("article.card.face", { tabindex: -1 }, h("div.beside", null, picture.cutout(box), verdict, offer), isJudged && candidates.length > 0 && nearest);
}

function candidate(context, person, isMatch) {
  return h(
    isMatch ? "li.matched" : "li",
    { title: strangerRisk(person) },
    thumbnail(context, person.face_id),
    h("span.name", null, label(person.person)),
    h("span.outcome", null, isMatch ? "Match" : "No match"),
    h("span.hint", null, h("span.unit", null, "score "), significant(person.score)),
  );
}
