// Enrolling a face, saying truly what came of it, and the ways past each refusal.

import { bold, fill, h, label } from "../lib/dom.js";
import { refusal } from "../lib/problem.js";
import { actions, button } from "./controls.js";
import { reportingIn } from "./feedback.js";
import { withFaces } from "./thumbnail.js";

const OVERRIDES = { skip_quality: { check_quality: false }, force: { force: true } };

/** By id if `target` has one, so that a rename cannot send the face astray. */
export function enrollFace(session, target, fields) {
  if (target.person_id) return session.api.upload(`${session.personPath(target)}/faces`, fields);
  return session.api.upload("enroll", { ...fields, person: target.person, gallery: session.gallery.name });
}

export const alsoMatches = (other) => other && [" It also matches ", bold(other.person), other.suspended ? ", who is suspended." : "."];

/** The `tone` and the `words` for an enrollment. */
export function outcomeOf({ person, created, also_matches: other }) {
  const done = created ? ["Added to ", bold(person), "."] : ["Nothing was added: ", bold(person), " has this face already."];
  return { tone: created && !other ? "good" : "warn", words: [done, alsoMatches(other)] };
}

/** What `sendingProgress` needs to enroll photos. Each has a `target`, which one person's photos share. */
export function enrolling(context, photos) {
  const { session } = context;

  async function send(photo) {
    if (!photo.target) throw refusal("It is in no person's folder.");
    const face = await enrollFace(session, photo.redirected ?? photo.target, { image: photo.file, unique_face: true, ...photo.overrides });
    if (!photo.redirected) photo.target.person_id = face.person_id;
    return { outcome: face.created ? "added" : "known", remark: face.created && (photo.overrides || photo.redirected) && outcomeOf(face) };
  }

  function remedy(photo, problem, resend) {
    const overrule = (some, fields) => resend(some.map((one) => Object.assign(one, { overrides: { ...one.overrides, ...fields } })));
    const place = h("div.stack", null, h("p", null, problem.message));

    async function chooseFace() {
      const picture = await photo.picture();
      const use = ({ box }) => overrule([photo], { eyes: picture.eyesIn(box) });
      fill(place, h("p", null, `Which of these ${picture.faces.length} faces is `, label(photo.target.person), "?"), picture.choices(use));
    }

    // One answer serves all of a person's photos that match the same other.
    async function chooseName() {
      const other = await withFaces(context, problem);
      const alike = () => photos.filter((one) => one.target === photo.target && one.problem?.person_id === other.person_id);
      const redirect = () => resend(alike().map((one) => Object.assign(one, { redirected: other })));
      fill(
        place,
        h("p", null, "This face is enrolled as ", bold(other.person), other.suspended ? ", who is suspended." : "."),
        other.strip,
        actions(
          button(["Add to ", label(other.person)], redirect),
          button(["Add as ", label(photo.target.person)], () => overrule(alike(), { unique_face: false })),
        ),
      );
    }

    if (problem.hint === "choose_face") reportingIn(place, chooseFace);
    else if (problem.code === "face_exists") reportingIn(place, chooseName);
    else if (problem.hint in OVERRIDES) place.append(actions(button("Add anyway", () => overrule([photo], OVERRIDES[problem.hint]))));
    return place;
  }

  return { send, remedy };
}
