// A place for a photo of which one face counts. Of several, the user sees which, and can choose another.

import { h } from "../lib/dom.js";
import { turns } from "../lib/tasks.js";
import { notice, reportingIn } from "./feedback.js";
import { photoSlot } from "./photo-input.js";
import { Picture } from "./picture.js";

/** `name` says where the session keeps the photo. `onChange` is called whenever `chosen` changes. */
export function faceSlot(context, name, title, words, onChange) {
  const { session } = context;
  const slot = photoSlot(title, words, put);
  const nextTurn = turns(context.signal);

  function choose(picture, face) {
    session.photos[name] = picture && { picture, face };
    draw();
    return onChange();
  }

  function draw() {
    const { picture, face: chosen } = session.photos[name] ?? {};
    if (!picture) return slot.show();
    if (!chosen) return slot.show(picture.figure(), notice("bad", "No face was found in this photo."));
    const several = picture.faces.length > 1;
    const frames = picture.faces.map((face, at) => picture.frame(face.box, { tone: face === chosen ? "chosen" : "passed", number: several && at + 1 }));
    const pick = (face) => {
      choose(picture, face);
      slot.element.querySelector("[aria-pressed=true]").focus();
    };
    const which = `Using face ${picture.faces.indexOf(chosen) + 1} of ${picture.faces.length}. Choose another:`;
    slot.show(picture.figure(frames), several && [h("p.hint", null, which), picture.choices(pick, chosen)]);
  }

  function put(file) {
    const signal = nextTurn();
    const status = h("div.waiting", null, "Looking…");
    choose(undefined);
    slot.show(status);
    return reportingIn(status, async () => {
      const picture = await Picture.of({ session, signal }, file).finally(() => status.classList.remove("waiting"));
      await choose(picture, picture.faces[0]);
    });
  }

  draw();
  return {
    element: slot.element,
    put,
    /** The `file`, and any `eyes` that a call needs. Undefined while there is no face. */
    get chosen() {
      const { picture, face } = session.photos[name] ?? {};
      return face && { file: picture.file, eyes: picture.eyesIn(face.box) };
    },
  };
}
