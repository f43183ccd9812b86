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

export const inlineField = (title, control) => h("label.inline-field", null, title, Object.assign(control, { ariaLabel: title }));

/** The address keeps the choice. */
export function measurePicker({ session: { model }, place }, onchange) {
  const named = (wanted) => model.measures.find(({ name }) => name === wanted);
  const picker = { measure: named(place.query.measure) ?? named(model.default_measure) };
  const control = select(model.measures.map(({ name, title }) => [name, title]), picker.measure.name, { title: picker.measure.summary });
  control.addEventListener("change", () => {
    picker.measure = named(control.value);
    control.title = picker.measure.summary;
    place.setQuery({ measure: control.value });
    onchange();
  });
  return Object.assign(picker, { element: inlineField("Measure", control) });
}

export const backLink = (href, text) => h("a.back", { href }, icon("back"), text);

export const actions = (...buttons) => h("div.actions", null, buttons);

export const tag = (text, tone = "neutral") => h(`span.tag.${tone}`, null, text);

export function heading(title, lead, ...buttons) {
  return h("header.heading", null, h("div", null, h("h1", { tabindex: -1 }, title), h("p.lead", null, lead)), actions(buttons));
}

export function emptyState(symbol, title, text, ...more) {
  return h("div.card.empty", null, h("span.emblem", null, icon(symbol)), h("h2", null, title), h("p", null, text), more);
}

/** Each row has one more cell than there are heads, for its buttons. */
export function table(heads, rows) {
  const cells = (row) => row.map((cell, at) => h("td", { "data-head": heads[at] }, h("div", null, cell)));
  const head = h("thead", null, h("tr", null, heads.map((text) => h("th", null, text)), h("td")));
  return h("div.card.flush", null, h("table.records", null, head, h("tbody", null, rows.map((row) => h("tr", null, cells(row))))));
}
