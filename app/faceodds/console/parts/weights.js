// Handing the weights to a service that could not download them.

import { fill, h } from "../lib/dom.js";
import { actions, tag } from "./controls.js";
import { reportingIn } from "./feedback.js";
import { acceptDrops, chooseButton } from "./photo-input.js";

/** Calls `onComplete` once the service has every file. */
export async function weightsCard({ api }, signal, onComplete) {
  const list = h("dl");
  const problem = h("div");
  const row = ({ filename, url, kept }) => [
    h("dt", null, kept ? tag("Here", "good") : tag("Missing")),
    h("dd", null, h("a", { href: url, rel: "noreferrer", target: "_blank" }, filename)),
  ];

  async function handOver(dropped) {
    fill(problem);
    let isComplete = false;
    for (const { file } of dropped) {
      await reportingIn(problem, async () => {
        const { files } = await api.sendFile("weights", file, signal);
        fill(list, files.map(row));
        isComplete = files.every(({ kept }) => kept);
      });
    }
    if (isComplete) await onComplete();
  }

  fill(list, (await api.get("weights", {}, signal)).files.map(row));
  const card = h(
    "section.card.stack",
    { "aria-label": "Weights" },
    h("h2", null, "Weights"),
    h("p", null, "Download the missing files on any machine and drop them here. Then restart the service."),
    list,
    problem,
    actions(chooseButton("Choose files", handOver, { multiple: true, accept: ".onnx" })),
  );
  return acceptDrops(card, handOver);
}
