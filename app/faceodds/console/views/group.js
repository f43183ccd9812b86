// One group of sightings: name it, merge it, or take faces out of it.

import { count } from "../lib/words.js";
import { personLink } from "../parts/changes.js";
import { backLink, button, emptyState, heading } from "../parts/controls.js";
import { eraseGroup, eraseSightings } from "../parts/erasing.js";
import { groupPath, mergeGroups, nameGroup, takeOut, undoBar, unnameGroup } from "../parts/group-changes.js";
import { groupName, tickableSightings } from "../parts/sighting-tiles.js";

export async function groupView(context) {
  const { session, signal, place, reload } = context;
  const [group, undo] = await Promise.all([session.api.get(groupPath(session, { group_id: place.id }), {}, signal).catch(unlessGone), undoBar(context, place.id)]);
  const back = backLink(context.listAddress, "Sightings");
  if (!group?.size) return [back, heading("Group"), undo, emptyState("sightings", "This group is empty", "Its sightings have been moved or erased.")];

  const offer = (verb, change, kind) => button(verb, async () => (await change(context, group)) && reload(), { kind });
  const offers = [
    ["Not this person", (some) => takeOut(context, group, "reject", some)],
    ["Split off", (some) => takeOut(context, group, "split", some)],
    ["Erase", (some) => eraseSightings(context, some)],
  ];
  return [
    back,
    heading(
      groupName(group),
      [`A group of ${count(group.size, "sighting")}`, group.person_id && [" · ", personLink(context, group, "see the person")]],
      group.person_id ? [offer("Change the name", nameGroup), offer("Remove the name", unnameGroup)] : offer("Name", nameGroup, "primary"),
      offer("Merge", mergeGroups),
      offer("Erase all", eraseGroup, "plain.risky"),
    ),
    undo,
    await tickableSightings(context, { group_id: group.group_id }, offers, "This group is empty."),
  ];
}

function unlessGone(problem) {
  if (problem.code !== "unknown_group") throw problem;
}
