// Enrolls many photos, with progress and the reason for each that is refused.

import { fill, h, label } from "../lib/dom.js";
import { count, number, refusal } from "../lib/words.js";
import { actions, button } from "./controls.js";

const AT_ONCE = 4;
// No later photo would fare better.
const FATAL = ["unreachable", "invalid_key", "unknown_gallery", "storage_full"];
const OVERRIDES = {
  several_faces: ["Use the largest", { face: "largest" }],
  poor_quality: ["Add anyway", { check_quality: false }],
  not_this_person: ["Add anyway", { force: true }],
};

/** Each photo has a `file`, `where` it came from and a `person`. Closing the dialog stops it. */
export function enrollmentProgress(session, photos, dialog) {
  const { api, model } = session;
  const gallery = session.gallery.name;
  const tally = { added: 0, known: 0, refused: 0 };
  const bar = h("progress", { max: photos.length, value: 0, "aria-label": "Photos sent" });
  const summary = h("p", { role: "status" });
  const remarks = h("ul.remarks");
  const finish = button("Stop", () => (stopped ? dialog.close() : (stopped = true)));
  let stopped = false;

  function update() {
    bar.value = tally.added + tally.known + tally.refused;
    const parts = [`${number(tally.added)} of ${count(photos.length, "photo")} added`];
    if (tally.known) parts.push(`${number(tally.known)} there already`);
    if (tally.refused) parts.push(`${number(tally.refused)} refused`);
    fill(summary, parts.join(" · "));
  }

  function remark(photo, tone, words, control) {
    return remarks.appendChild(h(`li.${tone}`, null, h("div", null, h("b", null, label(photo.where)), h("p", null, words)), control));
  }

  function refuse(photo, words, control) {
    tally.refused++;
    return remark(photo, "bad", words, control);
  }

  async function enroll(photo, overrides = {}) {
    if (!photo.person) return refuse(photo, "It is in no person's subfolder.");
    if (photo.file.size > model.limits.max_photo_bytes) return refuse(photo, "The file is too large.");
    try {
      // In a text field, a browser would change the name's line breaks, and so name somebody new.
      const person = new Blob([photo.person]);
      const face = await api.upload("enroll", { image: photo.file, person, gallery, ...overrides });
      tally[face.created ? "added" : "known"]++;
      if (face.created && face.also_matches) remark(photo, "warn", ["Added, but it also matches ", label(face.also_matches.person), face.also_matches.suspended ? ", who is suspended." : "."]);
    } catch (problem) {
      if (problem.name !== "Problem") throw problem;
      stopped ||= FATAL.includes(problem.code);
      const [verb, fields] = OVERRIDES[problem.code] ?? [];
      const retry = async () => {
        await enroll(photo, { ...overrides, ...fields });
        tally.refused--;
        line.remove();
        update();
      };
      const line = refuse(photo, refusal(problem), verb && button(verb, retry));
    }
  }

  // A person's photos go in order, since the first decides whom the name stands for.
  const queue = Map.groupBy(photos, (photo) => photo.person).values();

  async function lane() {
    for (const theirs of queue) {
      for (const photo of theirs) {
        if (stopped || dialog.signal.aborted) return;
        await enroll(photo);
        update();
      }
    }
  }

  update();
  const finished = Promise.all(Array.from({ length: AT_ONCE }, lane)).finally(() => {
    stopped = true;
    fill(finish, "Done").className = "primary";
  });
  return { element: h("div.stack", null, bar, summary, remarks, actions(finish)), finished };
}
