// A photo that the user gave, as the service reads it, with boxes over it and faces cut out of it.
//
// The browser's own reading would not do: it cannot show some formats, and turns others differently.

import { jpegFrom } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { refusal } from "../lib/problem.js";

const LARGE_SIDE = 1600;
const CUTOUT_SIDE = 192;
const CUTOUT_MARGIN = 1.3;
const EYES = 2;

const middle = ({ x, y, width, height }) => [x + width / 2, y + height / 2];

export function checkSize({ model }, file) {
  if (file.size > model.limits.max_photo_bytes) throw refusal(`The file is larger than ${model.limits.max_photo_bytes / 2 ** 20} MB.`);
}

export class Picture {
  static async of({ session, signal }, file, side = LARGE_SIDE) {
    checkSize(session, file);
    const { faces, preview } = await session.api.upload("detect", { image: file, preview: side }, signal);
    const pixels = await createImageBitmap(jpegFrom(preview.jpeg));
    signal.throwIfAborted();
    return Object.assign(new Picture(), { file, faces, pixels, width: preview.width, height: preview.height });
  }

  /** The `eyes` that make a call take the face in this box. A lone face needs none. */
  eyesIn(box) {
    if (this.faces.length < 2) return undefined;
    const distance = (face) => Math.hypot(...middle(face.box).map((value, axis) => value - middle(box)[axis]));
    const nearest = this.faces.reduce((best, face) => (distance(face) < distance(best) ? face : best));
    return JSON.stringify(nearest.landmarks.slice(0, EYES));
  }

  /** `frames` come from `frame`. */
  figure(frames = []) {
    const canvas = this.#canvas(this.pixels.width, this.pixels.height, [0, 0, this.width, this.height]);
    Object.assign(canvas, { role: "img", ariaLabel: "Your photo" });
    const figure = h("div.figure", null, canvas, frames);
    figure.style.setProperty("--shape", this.width / this.height);
    return figure;
  }

  /** A box over a face. Its `name` shows only if it fits the box. With `onclick` it is a button. */
  frame(box, { tone, number, name, onclick }) {
    const share = (part, whole) => `${Math.max(0, (100 * part) / whole)}%`;
    const style = {
      left: share(box.x, this.width),
      top: share(box.y, this.height),
      right: share(this.width - box.x - box.width, this.width),
      bottom: share(this.height - box.y - box.height, this.height),
    };
    const caption = (number || name) && h("span.caption", null, number && h("b", null, String(number)), name && h("bdi", null, name));
    if (!onclick) return h(`div.frame.${tone}`, { style }, caption);
    return h(`button.frame.${tone}`, { style, type: "button", onclick, "aria-label": `Face ${number}${name ? `: ${name}` : ""}` }, caption);
  }

  cutout(box) {
    const side = Math.min(CUTOUT_MARGIN * Math.max(box.width, box.height), this.width, this.height);
    const corner = middle(box).map((at, axis) => Math.max(0, Math.min(at - side / 2, [this.width, this.height][axis] - side)));
    return h("span.thumb", null, this.#canvas(CUTOUT_SIDE, CUTOUT_SIDE, [...corner, side, side]));
  }

  /** Its one face, or else the whole of it. */
  thumbnail() {
    if (this.faces.length === 1) return this.cutout(this.faces[0].box);
    const scale = CUTOUT_SIDE / Math.max(this.width, this.height);
    return h("span.thumb.whole", null, this.#canvas(scale * this.width, scale * this.height, [0, 0, this.width, this.height]));
  }

  /** A button for each face, which calls `onChoice` with it. */
  choices(onChoice, chosen) {
    const choice = (face, at) => {
      const attributes = { type: "button", "aria-label": `Use face ${at + 1}`, "aria-pressed": chosen && String(face === chosen), onclick: () => onChoice(face) };
      return h("button.face-choice", attributes, this.cutout(face.box), h("span.badge", null, String(at + 1)));
    };
    return h("div.strip", null, this.faces.map(choice));
  }

  /** `region` is in the pixels of the full-size photo. */
  #canvas(width, height, region) {
    const canvas = h("canvas", { width: Math.ceil(width), height: Math.ceil(height) });
    const scale = this.pixels.width / this.width;
    const pen = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" });
    pen.drawImage(this.pixels, ...region.map((value) => value * scale), 0, 0, canvas.width, canvas.height);
    return canvas;
  }
}
