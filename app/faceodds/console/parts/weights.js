// Handing weights to the service: those that it could not download, or a stronger model's.

import { fill, h } from "../lib/dom.js";
import { actions, tag } from "./controls.js";
import { reportingIn } from "./feedback.js";
import { acceptDrops, chooseButton } from "./photo-input.js";

const isKept = ({ kept }) => kept;

const fileList = (files) =>
  h(
    "dl",
    null,
    files.map(({ filename, url, kept }) => [
      h("dt", null, kept ? tag("Here", "good") : tag("Missing")),
      h("dd", null, h("a", { href: url, rel: "noreferrer", target: "_blank" }, filename)),
    ]),
  );

const defaultModel = (files) => [
  h("p", null, "Download the missing files on any machine and drop them here. Then restart the service."),
  fileList(files),
];

const strongerModel = ({ name, files, command }) => [
  h("p", null, "The ", h("b", null, name), " model misses fewer adults, but confuses children more often. Download its file from the maker, and drop it here."),
  fileList(files),
  files.every(isKept) && h("p", null, "To move everybody to it, stop the service and run ", h("code", null, command)),
];

/** Nothing if no file would help. Calls `onComplete` once the service has the default model's. */
export async function weightsCard({ api, model }, signal, onComplete) {
  const isFallback = Boolean(model.notice);
  const lists = h("div.stack");
  const problem = h("div");
  const show = ({ files, stronger }) => fill(lists, isFallback && defaultModel(files), stronger.map(strongerModel));

  async function handOver(dropped) {
    fill(problem);
    let isComplete = false;
    for (const { file } of dropped) {
      await reportingIn(problem, async () => {
        const weights = await api.sendFile("weights", file, signal);
        show(weights);
        isComplete = weights.files.every(isKept);
      });
    }
    if (isComplete) await onComplete?.();
  }

  const weights = await api.get("weights", {}, signal);
  if (!isFallback && !weights.stronger.length) return null;
  show(weights);
  const card = h(
    "section.card.stack",
    { "aria-label": "Weights" },
    h("h2", null, "Weights"),
    lists,
    problem,
    actions(chooseButton("Choose files", handOver, { multiple: true, accept: ".onnx,.espdl" })),
  );
  return acceptDrops(card, handOver);
}
