// One page of a long list at a time, so that the page stays small whatever the list's size.

import { fill, h } from "../lib/dom.js";
import { turns } from "../lib/tasks.js";
import { button } from "./controls.js";
import { reportingIn } from "./feedback.js";

/**
 * Shows the API's list at `route`. `query()` gives its parameters, and `render(items, context)` a page.
 * With a `place` in the context, the page is remembered there. `load` serves a list that is no GET.
 */
export function pager(context, route, query, render, load = (parameters, signal) => context.session.api.get(route, parameters, signal)) {
  const { place } = context;
  const nextTurn = turns(context.signal);
  const content = h("div");
  const position = h("span.hint");
  const previous = button("Previous", () => turnTo(cursors.slice(0, -1)));
  const next = button("Next", () => turnTo([...cursors, nextCursor]));
  const controls = h("div.pager", { hidden: true }, previous, position, next);
  const element = h("div.stack", { tabindex: -1 }, content, controls);
  let cursors = place?.recall(route) ?? [null];
  let nextCursor;

  function show(trail) {
    const signal = nextTurn();
    return reportingIn(content, async () => {
      const page = await load({ ...query(), cursor: trail.at(-1) }, signal);
      if (!page.items.length && trail.length > 1) return show(trail.slice(0, -1));
      [cursors, nextCursor] = [trail, page.next_cursor];
      place?.keep(route, cursors);
      const hadFocus = content.contains(document.activeElement);
      fill(content, render(page.items, { ...context, signal }));
      if (hadFocus) element.focus({ preventScroll: true });
      fill(position, `Page ${cursors.length}`);
      previous.disabled = cursors.length === 1;
      next.disabled = !nextCursor;
      controls.hidden = previous.disabled && next.disabled;
    });
  }

  async function turnTo(trail) {
    await show(trail);
    element.scrollIntoView();
    element.focus({ preventScroll: true });
  }

  return { element, restart: () => show([null]), refresh: () => show(cursors) };
}
