// API keys: make one, see it once, revoke it.

import { path } from "../lib/api.js";
import { h, label } from "../lib/dom.js";
import { day, number } from "../lib/words.js";
import { actions, button, field, heading, select, table, tag } from "../parts/controls.js";
import { ask, openDialog } from "../parts/feedback.js";

const ROLES = [
  ["identify", "Identify: search, verify and compare"],
  ["enroll", "Enroll: also add, see and delete people"],
  ["admin", "Admin: also galleries and keys"],
];

export async function keysView({ session, signal, reload }) {
  const { api, access } = session;
  const keys = await api.all("keys", signal);

  async function create() {
    const galleries = [["", "Every gallery"], ...session.galleries.map(({ name }) => [name, name])];
    const made = await ask({
      title: "New key",
      content: [
        field("Name", h("input", { name: "name", required: true, autocomplete: "off", placeholder: "front door" })),
        field("Role", select(ROLES, "identify", { name: "role", "aria-label": "Role" })),
        field("May use", select(galleries, "", { name: "gallery", "aria-label": "May use" })),
        field("Requests a minute", h("input", { name: "limit", type: "number", min: 1, placeholder: "No limit" })),
      ],
      verb: "Create",
      submit: (form) =>
        api.send("POST", "keys", {
          name: form.get("name"),
          role: form.get("role"),
          galleries: form.get("gallery") ? [form.get("gallery")] : null,
          rate_limit: Number(form.get("limit")) || null,
        }),
    });
    if (!made) return;
    await reveal(made.key);
    reload();
  }

  async function revoke({ key_id, name }) {
    const own = key_id === access.key_id && " You are signed in with it, and will be signed out.";
    const content = h("p", null, h("b", null, label(name)), " stops working at once, for good.", own);
    const submit = () => api.send("DELETE", path`keys/${key_id}`);
    if (await ask({ title: "Revoke this key?", content, verb: "Revoke", danger: true, submit })) reload();
  }

  const row = (key) => [
    [h("b", null, label(key.name)), " ", key.key_id === access.key_id && tag("Yours", "good")],
    key.role,
    key.galleries ? key.galleries.join(", ") || "None left" : "All",
    key.rate_limit ? `${number(key.rate_limit)} a minute` : "None",
    day(key.created_at),
    actions(key.revoked_at ? tag(`Revoked ${day(key.revoked_at)}`) : button("Revoke", () => revoke(key), { kind: "plain.risky" })),
  ];
  return [
    heading("Keys", "Give each program its own key, with the least role that it needs.", button("New key", create, { kind: "primary", symbol: "add" })),
    keys.length ? table(["Name", "Role", "Galleries", "Limit", "Made", ""], keys.map(row)) : h("p.nothing", null, "The only key so far is the one in FACEODDS_API_KEY."),
  ];
}

function reveal(secret) {
  const box = h("input.secret", { readonly: true, value: secret });
  // Browsers lend the clipboard only to pages on HTTPS or localhost.
  const copy = navigator.clipboard && button("Copy", () => navigator.clipboard.writeText(secret).then(() => (copy.textContent = "Copied")));
  const done = button("Done", () => dialog.close(), { kind: "primary" });
  const dialog = openDialog("Copy the key now", h("div.stack", null, field("Key", box, "It is never shown again."), actions(copy, done)));
  box.select();
  return dialog.closed;
}
