// Where the user is, so that Back, a reload and a link all come to the same spot.
//
// An address is #/view/id?gallery=…&search=…. What a link needs lies there. The rest, such as the
// page of a list, lies in the history's entry.

export function address(view, id, query) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return `#/${view}${id ? `/${encodeURIComponent(id)}` : ""}${given.size ? `?${given}` : ""}`;
}

/** The history's entry at the time when it is made. Once the user has left that, it changes nothing. */
export class Place {
  #state = history.state ?? { entry: String(Math.random()) };

  constructor() {
    const [route, query] = location.hash.split("?");
    [, this.view, this.id] = route.split("/");
    this.query = Object.fromEntries(new URLSearchParams(query));
    history.replaceState(this.#state, "");
  }

  setQuery(changes) {
    Object.assign(this.query, changes);
    this.#save();
  }

  recall(name) {
    return this.#state[name];
  }

  keep(name, value) {
    this.#state[name] = value;
    this.#save();
  }

  // By the time that a page hears of Back, its entry is out of reach, so this lies elsewhere.
  noteScroll() {
    sessionStorage.setItem(`faceodds.scroll.${this.#state.entry}`, scrollY);
  }

  restoreScroll() {
    scrollTo(0, Number(sessionStorage.getItem(`faceodds.scroll.${this.#state.entry}`)));
  }

  #save() {
    if (history.state?.entry === this.#state.entry) history.replaceState(this.#state, "", address(this.view, this.id, this.query));
  }
}
