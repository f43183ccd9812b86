// The frame around the views: navigation, the gallery picker and the routes.

import { fill, h } from "../lib/dom.js";
import { Place } from "../lib/place.js";
import { compareView } from "../views/compare.js";
import { galleriesView } from "../views/galleries.js";
import { healthView } from "../views/health.js";
import { identifyView } from "../views/identify.js";
import { keysView } from "../views/keys.js";
import { modelView } from "../views/model.js";
import { peopleView } from "../views/people.js";
import { sightingsView } from "../views/sightings.js";
import { brand } from "./brand.js";
import { button, emptyState, select } from "./controls.js";
import { notice, reportingIn } from "./feedback.js";
import { icon } from "./icons.js";

const anyKey = () => true;
const enrolls = (session) => session.may("enroll");

const ROUTES = {
  identify: { title: "Identify", view: identifyView, allowed: anyKey, inGallery: true },
  people: { title: "People", view: peopleView, allowed: enrolls, inGallery: true },
  sightings: { title: "Sightings", view: sightingsView, allowed: enrolls, inGallery: true },
  compare: { title: "Compare", view: compareView, allowed: anyKey },
  health: { title: "Health", view: healthView, allowed: enrolls, inGallery: true },
  galleries: { title: "Galleries", view: galleriesView, allowed: (session) => session.may("admin") },
  keys: { title: "Keys", view: keysView, allowed: (session) => session.ownsService },
  model: { title: "Model", view: modelView, allowed: anyKey },
};

export class Shell {
  #links = new Map();
  #picker = h("label.picker");
  #main = h("main");
  #lifetime = new AbortController();
  #place;
  // The address that each view's list last had, for the way back from one of its items.
  #lists = new Map();

  constructor(session, signOut) {
    this.session = session;
    for (const [name, { title, allowed }] of Object.entries(ROUTES)) {
      if (allowed(session)) this.#links.set(name, h("a", null, icon(name), title));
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
    const place = this.#place;
    if (!place) return;
    if (!this.#main.ariaBusy) place.noteScroll();
    if (!place.id) this.#lists.set(place.view, place.query);
  }

  /** When `reloading`, what is shown stays until its successor is ready. */
  async show({ moveFocus = false, reloading = false } = {}) {
    this.close();
    this.#lifetime = new AbortController();
    const { signal } = this.#lifetime;
    const place = (this.#place = new Place());
    if (!this.#links.has(place.view)) Object.assign(place, { view: "identify", id: undefined });
    for (const [name, link] of this.#links) link.ariaCurrent = name === place.view ? "page" : null;
    document.title = `${ROUTES[place.view].title} · faceodds`;

    const body = h("div.view");
    this.#main.ariaBusy = "true";
    if (!reloading) fill(this.#main, h("p.waiting.late", null, "Loading…"));
    await reportingIn(body, async () => fill(body, await this.#view(place, signal)));
    signal.throwIfAborted();
    fill(this.#main, place.view !== "model" && this.#fallbackNotice(), body).ariaBusy = null;
    place.restoreScroll();
    if (moveFocus) body.querySelector("h1")?.focus({ preventScroll: true });
  }

  async #view(place, signal) {
    const { session } = this;
    const { view, inGallery } = ROUTES[place.view];
    const wanted = place.query.gallery ?? session.gallery?.name;
    if (!session.galleries.some(({ name }) => name === wanted)) await session.loadGalleries();
    session.choose(wanted);
    if (inGallery && !session.gallery) return emptyState("galleries", "No gallery", "The galleries of this key have been deleted.");
    if (inGallery && session.gallery.name !== wanted) {
      const other = h("a", { href: session.link(place.view) }, `Go to ${session.gallery.name}`);
      return emptyState("galleries", "No such gallery", `The gallery ${wanted} is gone, or this key may not use it.`, other);
    }
    place.setQuery({ gallery: session.gallery?.name });
    if (inGallery) await session.recount();
    signal.throwIfAborted();
    const reload = () => signal.aborted || this.show({ moveFocus: true, reloading: true });
    const list = this.#lists.get(place.view);
    const listAddress = session.link(place.view, null, list?.gallery === wanted && list);
    return view({ session, signal, place, reload, listAddress });
  }

  #fallbackNotice() {
    const { session } = this;
    return session.model.notice && notice("warn", "The weaker builtin model is in use, and it misses most people. ", h("a", { href: session.link("model") }, "How to upgrade"));
  }

  #showGalleries() {
    const { session } = this;
    const names = session.galleries.map(({ name }) => name);
    for (const [name, link] of this.#links) link.href = session.link(name);
    const shown = this.#picker.querySelector("select");
    // Made again only if it must be, since that takes the focus away.
    if (shown && String([...shown.options].map(({ value }) => value)) === String(names)) {
      shown.value = session.gallery?.name;
      return;
    }
    // A person's page, or a search, belongs to the gallery that is left.
    const onchange = ({ target }) => {
      history.pushState(null, "", session.link(this.#place.view, null, { gallery: target.value }));
      this.show();
    };
    const options = names.map((name) => [name, name]);
    fill(this.#picker, h("span", null, "Gallery"), select(options, session.gallery?.name, { onchange, "aria-label": "Gallery" }));
  }
}
