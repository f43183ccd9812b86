// A search box over a paged list of the gallery's people.

import { h } from "../lib/dom.js";
import { pager } from "./pager.js";

const TYPING_MILLISECONDS = 150;

export async function peopleSearch({ session, signal }, pageSize, render) {
  const input = h("input.search", {
    type: "search",
    placeholder: "Search by name",
    "aria-label": "Search by name",
    maxlength: session.model.limits.max_label_length,
  });
  const route = `${session.galleryPath}/people`;
  const list = pager(
    signal,
    (cursor, turn) => session.api.get(route, { search: input.value, cursor, limit: pageSize }, turn),
    (people, turn) => (people.length ? render(people, turn) : h("p.nothing", null, "Nobody has such a name.")),
  );
  let timer;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(list.restart, TYPING_MILLISECONDS);
  });
  await list.restart();
  return h("div.stack", null, input, list.element);
}
