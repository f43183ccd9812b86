// One page of a long list at a time, so that the page stays small whatever the list's size.

import { fill, h, turns } from "../lib/dom.js";
import { button } from "./controls.js";
import { reportingIn } from "./feedback.js";

/** `load(cursor, signal)` gives one of the API's pages, and `render(items, signal)` shows it. */
export function pager(signal, load, render) {
  const nextTurn = turns(signal);
  const content = h("div");
  const position = h("span.hint");
  const previous = button("Previous", () => turnTo(cursors.slice(0, -1)));
  const next = button("Next", () => turnTo([...cursors, nextCursor]));
  const controls = h("div.pager", { hidden: true }, previous, position, next);
  const element = h("div.stack", null, content, controls);
  let cursors = [null];
  let nextCursor;

  function show(trail) {
    const turn = nextTurn();
    return reportingIn(content, async () => {
      const page = await load(trail.at(-1), turn);
      if (!page.items.length && trail.length > 1) return show(trail.slice(0, -1));
      [cursors, nextCursor] = [trail, page.next_cursor];
      fill(content, render(page.items, turn));
      fill(position, `Page ${cursors.length}`);
      previous.disabled = cursors.length === 1;
      next.disabled = !nextCursor;
      controls.hidden = previous.disabled && next.disabled;
    });
  }

  async function turnTo(trail) {
    await show(trail);
    element.scrollIntoView();
  }

  return { element, restart: () => show([null]), refresh: () => show(cursors) };
}
