// As much Markdown as model cards use: headings, lists, tables, code and bold. Nothing is markup.

import { h } from "./dom.js";

const SPAN = /(\\.|`[^`]+`|\*\*[^*]+\*\*)/;
const LINK = /(?<!\\)\[([^\]]+)\]\([^)]+\)/g;
const FENCED = /^```.*\n([^]*?)\n```$/m;

export function inline(text) {
  return text
    .replace(LINK, "$1")
    .split(SPAN)
    .map((piece, at) => {
      if (at % 2 === 0) return piece;
      if (piece.startsWith("\\")) return piece.slice(1);
      return piece.startsWith("`") ? h("code", null, piece.slice(1, -1)) : h("b", null, piece.slice(2, -2));
    });
}

export function markdown(text) {
  return text
    .split(FENCED)
    .map((part, at) => (at % 2 ? h("pre", null, part) : part.split(/\n{2,}/).filter((b) => b.trim()).map(block)));
}

function block(source) {
  const text = source.trim();
  const [, marks, title] = text.match(/^(#+) (.*)$/) ?? [];
  if (marks) return h(`h${Math.min(marks.length + 1, 6)}`, null, inline(title));
  if (text.startsWith("|")) return table(text.split("\n"));
  if (source.startsWith("    ")) return h("pre", null, source.replace(/^ {4}/gm, ""));
  if (!text.startsWith("- ")) return h("p", null, inline(text));
  return h("ul", null, text.split(/^- /m).slice(1).map((item) => h("li", null, inline(item))));
}

function table([heads, , ...rows]) {
  const row = (line, cell) =>
    h("tr", null, line.split(/(?<!\\)\|/).slice(1, -1).map((text) => h(cell, null, inline(text.trim()))));
  const body = h("tbody", null, rows.map((line) => row(line, "td")));
  return h("div.scrolls", { tabindex: 0 }, h("table", null, h("thead", null, row(heads, "th")), body));
}
