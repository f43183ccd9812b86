// The frame around the views: navigation, the gallery picker and the routes.

import { fill, h } from "../lib/dom.js";
import { inline } from "../lib/markdown.js";
import { compareView } from "../views/compare.js";
import { galleriesView } from "../views/galleries.js";
import { healthView } from "../views/health.js";
import { identifyView } from "../views/identify.js";
import { keysView } from "../views/keys.js";
import { modelView } from "../views/model.js";
import { peopleView } from "../views/people.js";
import { brand } from "./brand.js";
import { button, emptyState, select } from "./controls.js";
import { notice, reportingIn } from "./feedback.js";
import { icon } from "./icons.js";

const anyKey = () => true;
const enrolls = (session) => session.may("enroll");

const ROUTES = {
  identify: { title: "Identify", view: identifyView, allowed: anyKey, inGallery: true },
  people: { title: "People", view: peopleView, allowed: enrolls, inGallery: true },
  compare: { title: "Compare", view: compareView, allowed: anyKey },
  health: { title: "Health", view: healthView, allowed: enrolls, inGallery: true },
  galleries: { title: "Galleries", view: galleriesView, allowed: (session) => session.may("admin") },
  keys: { title: "Keys", view: keysView, allowed: (session) => session.ownsService },
  model: { title: "Model", view: modelView, allowed: anyKey },
};

export class Shell {
  #session;
  #links = new Map();
  #picker = h("label.picker");
  #main = h("main");
  #lifetime = new AbortController();

  constructor(session, signOut) {
    this.#session = session;
    for (const [name, { title, allowed }] of Object.entries(ROUTES)) {
      if (allowed(session)) this.#links.set(name, h("a", { href: `#/${name}` }, icon(name), title));
    }
    const footer = h(
      "footer",
      null,
      h("p.hint", null, "No liveness check: a printed photo or a screen matches as the person does."),
      button(h("span", null, "Sign out"), signOut, { kind: "quiet", symbol: "leave", name: "Sign out" }),
    );
    const navigation = h("nav", { "aria-label": "Views" }, [...this.#links.values()]);
    this.element = h("div.shell", null, h("aside", null, brand(), this.#picker, navigation, footer), this.#main);
    session.addEventListener("change", () => this.#showGalleries());
    this.#showGalleries();
  }

  close() {
    this.#lifetime.abort();
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  }

  async show({ moveFocus = false } = {}) {
    const [, wanted, id] = location.hash.split("/");
    const name = this.#links.has(wanted) ? wanted : "identify";
    const { title, view, inGallery } = ROUTES[name];
    const session = this.#session;
    this.close();
    this.#lifetime = new AbortController();
    const { signal } = this.#lifetime;
    for (const [its, link] of this.#links) link.ariaCurrent = its === name ? "page" : null;
    document.title = `${title} · faceodds`;

    const place = h("div.view");
    fill(this.#main, name !== "model" && this.#fallbackNotice(), place);
    await reportingIn(place, async () => {
      if (inGallery && !session.gallery) {
        return fill(place, emptyState("galleries", "No gallery", "The galleries of this key have been deleted."));
      }
      if (inGallery) await session.recount();
      signal.throwIfAborted();
      const reload = () => signal.aborted || this.show({ moveFocus: true });
      fill(place, await view({ session, signal, id, reload }));
    });
    if (moveFocus && !signal.aborted) place.querySelector("h1")?.focus();
  }

  #fallbackNotice() {
    const words = this.#session.model.notice;
    return words && notice("warn", inline(`${words.split(". ")[0]}. `), h("a", { href: "#/model" }, "How to upgrade"));
  }

  #showGalleries() {
    const { galleries, gallery } = this.#session;
    const names = galleries.map(({ name }) => name);
    const shown = this.#picker.querySelector("select");
    // Made again only if it must be, since that takes the focus away.
    if (shown && String([...shown.options].map(({ value }) => value)) === String(names)) {
      shown.value = gallery?.name;
      return;
    }
    const onchange = ({ target }) => {
      this.#session.choose(target.value);
      // A person's page belongs to the gallery that was left.
      history.replaceState(null, "", location.hash.split("/", 2).join("/") || "#/identify");
      this.show();
    };
    const options = names.map((name) => [name, name]);
    fill(this.#picker, h("span", null, "Gallery"), select(options, gallery?.name, { onchange, "aria-label": "Gallery" }));
  }
}
