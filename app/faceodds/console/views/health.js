// Gallery health: run a check, then mend what it found.

import { fill, h, label, pause } from "../lib/dom.js";
import { headcount, moment, oneIn, significant } from "../lib/words.js";
import { deleteFace, mergePeople, moveFace, personLink } from "../parts/changes.js";
import { actions, button, emptyState, heading, select } from "../parts/controls.js";
import { notice, reportingIn } from "../parts/feedback.js";
import { icon } from "../parts/icons.js";
import { pager } from "../parts/pager.js";
import { thumbnail } from "../parts/thumbnail.js";

const POLL_MILLISECONDS = 500;
const PAGE_SIZE = 20;
const BUDGETS = ["0.1", "1", "10", "100", "1000"];
const USUAL_BUDGET = "1";

export async function healthView(context) {
  const { session, signal, reload } = context;
  const { api } = session;
  const checks = `${session.galleryPath}/checks`;
  const [latest] = (await api.get(checks, { limit: 1 }, signal)).items;
  const body = h("div.stack");
  const lead = "Find one person under two names, and faces under the wrong name.";

  const chosen = latest ? String(latest.max_false_pairs) : USUAL_BUDGET;
  const budget = select([...new Set([...BUDGETS, chosen])].map((value) => [value, value]), chosen, {
    "aria-label": "False pairs allowed",
    title: "How many pairs of different people the whole check may be expected to list",
  });
  const start = button("Run check", () => api.send("POST", checks, { max_false_pairs: Number(budget.value) }).then(reload), { kind: "primary", symbol: "health" });

  async function follow(check) {
    const route = `${checks}/${check.check_id}`;
    const bar = h("progress", { "aria-label": "Progress" });
    const status = h("h2");
    const stop = button("Stop", () => api.send("DELETE", route).then(reload));
    while (!check.finished_at) {
      start.disabled = true;
      if (!bar.isConnected) fill(body, h("div.card.stack", null, status, bar, h("p.lead", null, "Searches go on meanwhile, and you may leave this page."), actions(stop)));
      fill(status, check.state === "queued" ? "Waiting for its turn…" : `Checking… ${Math.floor(100 * check.progress)}%`);
      bar.value = check.progress;
      await pause(POLL_MILLISECONDS, signal);
      check = await api.get(route, {}, signal);
    }
    start.disabled = false;
    fill(body, check.failure ? notice("bad", `The check failed. ${check.failure}`) : await findings(context, route, check));
  }

  if (latest) reportingIn(body, () => follow(latest));
  else fill(body, emptyState("health", "Not checked yet", "A check compares everybody with everybody, and changes nothing until you say so."));
  return [heading("Gallery health", lead, h("label.inline-field", null, "False pairs allowed", budget), start), body];
}

async function findings(context, route, check) {
  const { session, signal } = context;
  const mend = (action) => async () => (await action()) && refresh();
  const refresh = () => Promise.all([duplicates.refresh(), misfits.refresh()]);
  const list = (name, card, none) =>
    pager(
      signal,
      (cursor, turn) => session.api.get(`${route}/${name}`, { cursor, limit: PAGE_SIZE }, turn),
      (items, turn) => (items.length ? h("div.findings", null, items.map((item) => card({ session, signal: turn }, item, mend))) : h("p.card.all-clear", null, icon("check"), none)),
    );
  const duplicates = list("duplicates", groupCard, "No duplicates to review.");
  const misfits = list("misfits", misfitCard, "No misfiled faces to review.");
  const section = (title, { element }) => h("section.stack", { "aria-label": title }, h("h2", null, title), element);
  await refresh();
  return [
    h("p.hint", null, `Checked ${headcount(check.people)} on ${moment(check.finished_at)}. With thousands of people, allowing more false pairs finds more true ones. Twins look like duplicates, so look before you merge.`),
    section("Likely duplicates", duplicates),
    section("Faces that do not match their person", misfits),
  ];
}

const exhibit = (context, face, caption, ...buttons) =>
  h("div.exhibit", null, thumbnail(context, face), h("span.name", null, caption), buttons);

function groupCard(context, { people, pairs }, mend) {
  const side = (kept, merged) =>
    exhibit(context, kept, personLink(kept), button("Keep this name", mend(() => mergePeople(context, kept, merged))));
  const pair = ({ first, second, false_pairs: expected }) => [
    h("div.exhibits", null, side(first, second), side(second, first)),
    h("p.hint", null, expected < 0.5 ? `Chance that any two strangers here look this alike: ${oneIn(expected)}.` : `About ${significant(expected)} pairs of strangers here would look this alike.`),
  ];
  return h("article.card.stack", null, h("h3", null, `${people.length} names, likely one person`), pairs.map(pair));
}

function misfitCard(context, misfit, mend) {
  const other = { ...misfit, face_id: misfit.other_face_id };
  const owner = misfit.looks_like;
  const remove = (face) => button("Delete face", mend(() => deleteFace(context, face)));
  return h(
    "article.card.stack",
    null,
    h("h3", null, "Under the name ", personLink(misfit)),
    h(
      "div.exhibits",
      null,
      exhibit(context, misfit, "The odd face", remove(misfit)),
      exhibit(context, other, "Their other face", remove(other)),
      owner && exhibit(context, owner, ["Matches ", label(owner.person)], button("Move it here", mend(() => moveFace(context, misfit, owner)))),
    ),
  );
}
