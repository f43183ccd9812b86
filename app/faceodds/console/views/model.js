// The model in use: what it is, its licences, its card and its measures.

import { fill, h } from "../lib/dom.js";
import { inline, markdown } from "../lib/markdown.js";
import { count, number } from "../lib/words.js";
import { heading, tag } from "../parts/controls.js";
import { notice } from "../parts/feedback.js";
import { weightsCard } from "../parts/weights.js";

const facts = (title, rows) =>
  h("section.card.stack", null, h("h2", null, title), h("dl", null, rows.map(([term, value]) => [h("dt", null, term), h("dd", null, value)])));

async function upgrade(session, signal) {
  const words = h("div.upgrade");
  const show = () => fill(words, notice("warn", h("b", null, "Upgrade. "), inline(session.model.notice)));
  show();
  const refresh = async () => {
    session.model = await session.api.get("model", {}, signal);
    show();
  };
  return [words, session.ownsService && (await weightsCard(session, signal, refresh))];
}

export async function modelView({ session, signal }) {
  const { model } = session;
  const { max_photo_bytes, max_photo_pixels, max_faces_per_photo } = model.limits;
  const about = [
    ["Name", h("b", null, model.name)],
    ["Fingerprint", h("code", null, model.fingerprint)],
    ["Encoder", h("code", null, model.encoder)],
    ["Embedding", count(model.dimension, "number")],
    ["Largest photo", `${number(max_photo_bytes / 2 ** 20)} MB, ${number(max_photo_pixels / 1e6)} megapixels, ${max_faces_per_photo} faces`],
  ];
  const measures = model.measures.map(({ name, title, summary }) => [title, [summary, " ", h("code", null, name), " ", name === model.default_measure && tag("Default", "good")]]);
  return [
    heading("Model", "What turns a face into a name, and how often it errs."),
    model.notice && (await upgrade(session, signal)),
    notice("neutral", h("b", null, "There is no liveness check. "), "A printed photo or a screen matches as the person does, so never let a match alone unlock anything."),
    h("div.columns", null, facts("In use", about), facts("Licences", Object.entries(model.licences))),
    !model.notice && session.ownsService && (await weightsCard(session, signal)),
    h("section.card.prose", { "aria-label": "Model card" }, model.card ? markdown(model.card) : h("p", null, "This model came without a card.")),
    h("div.measures", null, facts("Measures", measures)),
  ];
}
