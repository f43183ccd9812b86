// Buttons, fields and the frames that views share.

import { h } from "../lib/dom.js";
import { icon } from "./icons.js";

/** It ignores presses until `action` is over, and keeps the focus meanwhile. */
export function button(text, action, { kind = "plain", symbol, name } = {}) {
  const element = h(`button.${kind}`, { type: "button", "aria-label": name, title: name }, symbol && icon(symbol), text);
  element.addEventListener("click", () => whileBusy(element, action));
  return element;
}

export async function whileBusy(element, action) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await action();
  } finally {
    element.ariaBusy = null;
  }
}

export function field(title, control, hint) {
  return h("div.field", null, h("label", null, h("span", null, title), control), hint && h("p.hint", null, hint));
}

export const tick = (text, attributes) => h("label.tick", null, h("input", { type: "checkbox", ...attributes }), text);

/** `options` are [value, text] pairs. */
export function select(options, chosen, attributes) {
  return h("select", attributes, options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
}

export const nameInput = (session, value) =>
  h("input", { name: "person", value, required: true, autocomplete: "off", maxlength: session.model.limits.max_label_length });

export function measurePicker({ model }, onchange) {
  const options = model.measures.map(({ name }) => [name, name]);
  const control = select(options, model.default_measure, { "aria-label": "Measure" });
  const describe = () => (control.title = model.measures.find(({ name }) => name === control.value).summary);
  control.addEventListener("change", () => {
    describe();
    onchange();
  });
  describe();
  return { control, element: h("label.inline-field", null, "Measure", control) };
}

export const actions = (...buttons) => h("div.actions", null, buttons);

export const tag = (text, tone = "neutral") => h(`span.tag.${tone}`, null, text);

export function heading(title, lead, ...buttons) {
  return h("header.heading", null, h("div", null, h("h1", { tabindex: -1 }, title), h("p.lead", null, lead)), actions(buttons));
}

export function emptyState(symbol, title, text, ...more) {
  return h("div.card.empty", null, h("span.emblem", null, icon(symbol)), h("h2", null, title), h("p", null, text), more);
}

export function table(heads, rows) {
  const cells = (row) => row.map((cell, at) => h("td", { "data-head": heads[at] }, h("div", null, cell)));
  const head = h("thead", null, h("tr", null, heads.map((text) => h("th", null, text))));
  return h("div.card.flush", null, h("table.records", null, head, h("tbody", null, rows.map((row) => h("tr", null, cells(row))))));
}
