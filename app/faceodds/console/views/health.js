// Gallery health: run a check, then mend what it found.

import { fill, h, label } from "../lib/dom.js";
import { headcount, moment, number, oneIn, significant } from "../lib/words.js";
import { deleteFace, markDifferent, mergePeople, moveFace, personLink } from "../parts/changes.js";
import { actions, button, emptyState, heading, inlineField, select, tag } from "../parts/controls.js";
import { notice, reportingIn } from "../parts/feedback.js";
import { icon } from "../parts/icons.js";
import { followJob } from "../parts/job.js";
import { pager } from "../parts/pager.js";
import { thumbnail } from "../parts/thumbnail.js";

const PAGE_SIZE = 20;
const BUDGETS = ["0.1", "1", "10", "100", "1000"];
const USUAL_BUDGET = "1";

const budgetTitle = (pairs) => (pairs < 1 ? `1 in ${significant(1 / pairs)} checks` : `About ${number(pairs)} a check`);

export async function healthView(context) {
  const { session, signal, reload } = context;
  const { api } = session;
  const checks = `${session.galleryPath}/checks`;
  const [latest] = (await api.get(checks, { limit: 1 }, signal)).items;
  const body = h("div.stack");
  const lead = "Find one person under two names, and faces under the wrong name.";

  const chosen = latest ? String(latest.max_false_pairs) : USUAL_BUDGET;
  const budget = select([...new Set([...BUDGETS, chosen])].map((value) => [value, budgetTitle(Number(value))]), chosen, {
    title: "How often the check may list two different people as one. Accepting more finds more true duplicates.",
  });
  const start = button("Run check", () => api.send("POST", checks, { max_false_pairs: Number(budget.value) }).then(reload), { kind: "primary", symbol: "health" });

  async function follow() {
    const route = `${checks}/${latest.check_id}`;
    start.disabled = true;
    const stop = button("Stop", () => api.send("DELETE", route).then(reload));
    const check = await followJob(context, body, route, latest, "Checking", stop).finally(() => (start.disabled = false));
    fill(body, check.failure ? notice("bad", `The check failed. ${check.failure}`) : await findings(context, route, check));
  }

  if (!latest) fill(body, emptyState("health", "Not checked yet", "A check compares everybody with everybody, and changes nothing until you say so."));
  else if (latest.finished_at) await reportingIn(body, follow);
  else reportingIn(body, follow);
  return [heading("Gallery health", lead, inlineField("False alarms", budget), start), body];
}

async function findings(context, route, check) {
  const mend = (action) => async () => (await action()) && refresh();
  const refresh = () => Promise.all([duplicates.refresh(), misfits.refresh()]);
  // Mending one finding can uncover another, so only a check that found nothing clears the gallery.
  const none = (what) =>
    check.findings === 0 ? h("p.card.all-clear", null, icon("check"), `No ${what} were found.`) : h("p.card.lead", null, `No ${what} are listed.`);
  const list = (name, card, what) =>
    pager(
      context,
      `${route}/${name}`,
      () => ({ limit: PAGE_SIZE }),
      (items, page) => (items.length ? h("div.findings", null, items.map((item) => card(page, item, mend))) : none(what)),
    );
  const duplicates = list("duplicates", groupCard, "duplicates");
  const misfits = list("misfits", misfitCard, "misfiled faces");
  const section = (title, { element }) => h("section.stack", { "aria-label": title }, h("h2", null, title), element);
  await refresh();
  return [
    h("p.hint", null, `Checked ${headcount(check.people)} on ${moment(check.finished_at)}. With thousands of people, accepting more false alarms finds more true duplicates. Twins look like duplicates, so look before you merge.`, check.findings > 0 && " Each change can uncover another finding, so run the check again when you are done."),
    section("Likely duplicates", duplicates),
    section("Faces that do not match their person", misfits),
  ];
}

const exhibit = (context, face, caption, ...buttons) => h("div.exhibit", null, thumbnail(context, face.face_id), h("span.name", null, caption), buttons);

function groupCard(context, { people, pairs }, mend) {
  const side = (kept, merged) =>
    exhibit(context, kept, [personLink(context, kept), " ", kept.suspended && tag("Suspended", "warn")], button("Keep this name", mend(() => mergePeople(context, kept, merged))));
  const pair = ({ first, second, false_pairs: expected }) => [
    h("div.exhibits", null, side(first, second), side(second, first)),
    actions(button("These are different people", mend(() => markDifferent(context, first, second)))),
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
    h("h3", null, "Under the name ", personLink(context, misfit)),
    h(
      "div.exhibits",
      null,
      exhibit(context, misfit, "The odd face", remove(misfit)),
      exhibit(context, other, "Their other face", remove(other)),
      owner && exhibit(context, owner, ["Matches ", label(owner.person)], button("Move it here", mend(() => moveFace(context, misfit, owner)))),
    ),
    !owner && h("p.hint", null, "These two are not one person. Only you can tell which is wrong."),
  );
}
