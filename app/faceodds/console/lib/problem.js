// A refusal or a failure, in words for somebody who sees a screen and not the API's fields.

const WORDS = {
  unreachable: "The service did not answer. Is it still running?",
  timeout: "The service is taking too long to answer.",
  unreadable_file: "This file cannot be read.",
  role_too_low: "This key may not do that.",
  unknown_gallery: "This gallery has been deleted or renamed.",
  unknown_person: "This person has been deleted, or merged into somebody else.",
  unknown_face: "This face has been moved or deleted.",
  unknown_check: "This check has been stopped or replaced.",
  unknown_group: "This group has been merged or erased.",
  unknown_sighting: "One of these sightings has been moved or erased.",
  unknown_edit: "This change can no longer be undone.",
  edit_outdated: "This cannot be undone now: one of its groups or people has been changed again, or erased.",
  check_in_progress: "Another check of this gallery is still running.",
  bad_label: "The name is empty or too long.",
  person_exists: "Somebody else has that name. Merge the two if they are one person.",
  not_this_person: "This is clearly not the person who has that name.",
  face_exists: "This face is enrolled under another name.",
  several_faces: "There are several faces in this photo.",
  no_face: "No face was found in this photo.",
};

export class Problem extends Error {
  name = "Problem";

  /** Takes the API's problem document, or as much of one as is known. */
  constructor({ code, status, detail, cause, hint, faults, person_id }) {
    const own = faults ? `${Object.values(faults).join(". ")}.` : cause ? `${cause}.` : detail;
    super(WORDS[code] ?? own ?? `The server answered ${status}.`);
    Object.assign(this, { code, status, hint, faults, person_id });
  }

  /** Nothing was wrong with the request, so it may work later. */
  get isPassing() {
    return ["unreachable", "timeout"].includes(this.code) || this.status === 408 || this.status >= 500;
  }
}

/** For `catch`, where a photo's own fault only means that there is no answer. */
export function unlessPassing(problem) {
  if (problem.name !== "Problem" || problem.isPassing) throw problem;
}

/** For a refusal that is the console's own. */
export const refusal = (detail) => new Problem({ detail });
