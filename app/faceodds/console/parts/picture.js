// A photo that the user gave, with boxes over it and faces cut out of it.

import { h } from "../lib/dom.js";
import { icon } from "./icons.js";

const LONGEST_SIDE = 1600;
const CUTOUT_SIDE = 192;
const CUTOUT_MARGIN = 1.3;

export class Picture {
  /** The service reads formats that a browser cannot show, such as HEIC. `pixels` is then null. */
  static async of(file) {
    return new Picture(file, await createImageBitmap(file).catch(() => null));
  }

  constructor(file, pixels) {
    this.file = file;
    this.pixels = pixels;
  }

  /** Each mark has a `box`, a `tone` and perhaps `text`. */
  figure(marks = []) {
    if (!this.pixels) return h("p.unseen", null, icon("photo"), "This browser cannot show this file.");
    const { width, height } = this.pixels;
    const scale = Math.min(1, LONGEST_SIDE / Math.max(width, height));
    const canvas = h("canvas", { width: Math.ceil(width * scale), height: Math.ceil(height * scale), role: "img", "aria-label": "Your photo" });
    canvas.getContext("2d").drawImage(this.pixels, 0, 0, canvas.width, canvas.height);
    const figure = h("div.figure", null, canvas, marks.map((mark) => this.#frame(mark)));
    figure.style.setProperty("--shape", width / height);
    return figure;
  }

  cutout(box) {
    if (!this.pixels) return h("span.thumb", null, icon("person"));
    const { width, height } = this.pixels;
    const side = Math.min(CUTOUT_MARGIN * Math.max(box.width, box.height), width, height);
    const start = (middle, whole) => Math.max(0, Math.min(middle - side / 2, whole - side));
    const corner = [start(box.x + box.width / 2, width), start(box.y + box.height / 2, height)];
    const canvas = h("canvas", { width: CUTOUT_SIDE, height: CUTOUT_SIDE });
    canvas.getContext("2d").drawImage(this.pixels, ...corner, side, side, 0, 0, CUTOUT_SIDE, CUTOUT_SIDE);
    return h("span.thumb", null, canvas);
  }

  #frame({ box, tone, text }) {
    const { width, height } = this.pixels;
    const share = (part, whole) => `${Math.max(0, (100 * part) / whole)}%`;
    const style = {
      left: share(box.x, width),
      top: share(box.y, height),
      right: share(width - box.x - box.width, width),
      bottom: share(height - box.y - box.height, height),
    };
    return h(`div.frame.${tone}`, { style }, text && h("span", null, text));
  }
}
