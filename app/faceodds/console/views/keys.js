// API keys: make one, see it once, revoke it.

import { path } from "../lib/api.js";
import { bold, h } from "../lib/dom.js";
import { day, number } from "../lib/words.js";
import { actions, button, field, heading, select, table, tag } from "../parts/controls.js";
import { ask, askAfresh, notice, openDialog } from "../parts/feedback.js";

const ROLES = [
  ["identify", "Identify: search, verify and compare"],
  ["enroll", "Enroll: also add, see and delete people"],
  ["admin", "Admin: also galleries and keys"],
];
const DAY_SECONDS = 86400;
const GRACES = [
  [0, "Now"],
  [3600, "In an hour"],
  [7 * DAY_SECONDS, "In a week"],
];

// The id of the key in FACEODDS_API_KEY, which is not listed and cannot be revoked.
const CONFIGURED_KEY = "configured";

const hasExpired = ({ expires_at }) => Boolean(expires_at) && new Date(expires_at) < Date.now();
const expiry = (key) => (!key.expires_at ? "Never" : hasExpired(key) ? tag("Expired") : day(key.expires_at));
const ownsService = (key) => key.role === "admin" && !key.galleries && !key.revoked_at && !hasExpired(key);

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
        field("Requests a minute", h("input", { name: "rate_limit", type: "number", min: 1, placeholder: "No limit" })),
        field("Expires in days", h("input", { name: "days", type: "number", min: 1, max: 36500, placeholder: "Never" })),
      ],
      verb: "Create",
      submit: (form) =>
        api.send("POST", "keys", {
          name: form.get("name"),
          role: form.get("role"),
          galleries: form.get("gallery") ? [form.get("gallery")] : null,
          rate_limit: Number(form.get("rate_limit")) || null,
          expires_at: form.get("days") ? new Date(Date.now() + 1000 * DAY_SECONDS * form.get("days")) : null,
        }),
    });
    await reveal(made);
  }

  async function rotate({ key_id, name }) {
    const own = key_id === access.key_id && " You are signed in with the old one, and will be signed out when it stops.";
    const made = await ask({
      title: "Rotate this key?",
      content: [
        h("p", null, bold(name), " gets a new secret with the same rights.", own),
        field("The old one stops", select(GRACES, 3600, { name: "grace", "aria-label": "The old one stops" })),
      ],
      verb: "Rotate",
      submit: (form) => api.send("POST", path`keys/${key_id}/rotate`, { grace_seconds: Number(form.get("grace")) }),
    });
    await reveal(made);
  }

  async function reveal(made) {
    if (!made) return;
    await showOnce(made.key);
    reload();
  }

  async function revoke({ key_id, name }) {
    const own = key_id === access.key_id && " You are signed in with it, and will be signed out.";
    function describe(latest) {
      const owners = latest.filter(ownsService);
      const isLast = owners.length === 1 && owners[0].key_id === key_id && access.key_id !== CONFIGURED_KEY;
      const command = h("code", null, "faceodds keys create");
      return [
        h("p", null, bold(name), " stops working at once, for good.", own),
        isLast && notice("warn", "This is the last key that can manage keys. After it, only ", command, " on the server can make another. Rotate it, or make a new one first."),
      ];
    }
    const submit = () => api.send("DELETE", path`keys/${key_id}`);
    if (await askAfresh({ title: "Revoke this key?", load: () => api.all("keys"), describe, verb: "Revoke", danger: true, submit })) reload();
  }

  const row = (key) => [
    [bold(key.name), " ", key.key_id === access.key_id && tag("Yours", "good")],
    key.role,
    key.galleries ? key.galleries.join(", ") || "None left" : "All",
    key.rate_limit ? `${number(key.rate_limit)} a minute` : "None",
    day(key.created_at),
    expiry(key),
    key.revoked_at
      ? actions(tag(`Revoked ${day(key.revoked_at)}`))
      : actions(button("Rotate", () => rotate(key)), button("Revoke", () => revoke(key), { kind: "plain.risky" })),
  ];
  return [
    heading("Keys", "Give each program its own key, with the least role that it needs.", button("New key", create, { kind: "primary", symbol: "add" })),
    keys.length ? table(["Name", "Role", "Galleries", "Limit", "Made", "Expires"], keys.map(row)) : h("p.nothing", null, "The only key so far is the one in FACEODDS_API_KEY."),
  ];
}

function showOnce(secret) {
  const box = h("input.secret", { readonly: true, value: secret });
  // Browsers lend the clipboard only to pages on HTTPS or localhost.
  const copy = navigator.clipboard && button("Copy", () => navigator.clipboard.writeText(secret).then(() => (copy.textContent = "Copied")));
  const done = button("Done", () => dialog.close(), { kind: "primary" });
  const dialog = openDialog("Copy the key now", h("div.stack", null, field("Key", box, "It is never shown again."), actions(copy, done)));
  box.select();
  return dialog.closed;
}
