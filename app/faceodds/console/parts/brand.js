// The logo and the name.

import { h } from "../lib/dom.js";

export const brand = () => h("div.brand", null, h("img", { src: "console/logo.svg", alt: "" }), h("span", null, "faceodds"));
