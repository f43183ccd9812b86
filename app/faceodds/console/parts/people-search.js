// A search box over a paged list of the gallery's people.

import { h, onTyped } from "../lib/dom.js";
import { inlineField, select } from "./controls.js";
import { pager } from "./pager.js";

const ORDERS = [
  ["name", "Name"],
  ["newest", "Newest first"],
  ["oldest", "Oldest first"],
];

/** With a `place` in the context, it can be sorted, and the address holds the search. */
export async function peopleSearch(context, limit, render) {
  const { session, place } = context;
  const input = h("input.search", {
    type: "search",
    value: place?.query.search,
    placeholder: "Search by name",
    "aria-label": "Search by name",
    maxlength: session.model.limits.max_label_length,
  });
  const order = select(ORDERS, place?.query.order, { onchange: restart });
  const wanted = () => ({ search: input.value, order: order.value });
  const list = pager(
    context,
    `${session.galleryPath}/people`,
    () => ({ ...wanted(), limit }),
    (people, page) => (people.length ? render(people, page) : h("p.nothing", { role: "status" }, "Nobody has such a name.")),
  );

  function restart() {
    place?.setQuery(wanted());
    list.restart();
  }

  await list.refresh();
  return h("div.stack", null, h("div.toolbar", null, onTyped(input, restart), place && inlineField("Sort by", order)), list.element);
}
