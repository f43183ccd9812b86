// The ways to give a photo: choose, drop, paste or take one. Each `onFiles` gets `located` files.

import { fill, h } from "../lib/dom.js";
import { ACCEPTED, dropped, located, photosAmong } from "../lib/files.js";
import { takePhotos } from "./camera.js";
import { actions, button } from "./controls.js";
import { toast } from "./feedback.js";
import { icon } from "./icons.js";

export function chooseButton(text, onFiles, { multiple, folder, kind, accept = ACCEPTED } = {}) {
  const input = h("input", { type: "file", hidden: true, multiple, webkitdirectory: folder, accept: !folder && accept });
  input.addEventListener("change", () => {
    if (input.files.length) onFiles([...input.files].map((file) => located(file)));
    input.value = "";
  });
  return [button(text, () => input.click(), { kind, symbol: folder ? "folder" : "photo" }), input];
}

const cameraButton = (count, onFrames) => button("Camera", () => takePhotos(count, onFrames), { symbol: "camera" });

export function acceptDrops(element, onFiles) {
  element.addEventListener("dragover", () => element.classList.add("dropping"));
  element.addEventListener("dragleave", () => element.classList.remove("dropping"));
  element.addEventListener("drop", ({ dataTransfer }) => {
    element.classList.remove("dropping");
    if (dataTransfer.files.length) dropped(dataTransfer).then(onFiles);
  });
  return element;
}

export function acceptPastes(signal, onFile) {
  const onPaste = ({ clipboardData }) => {
    if (clipboardData.files.length && !document.querySelector("dialog")) onFile(clipboardData.files[0]);
  };
  document.addEventListener("paste", onPaste, { signal });
}

const prompt = (words, ...more) => h("div.prompt", null, h("span.emblem", null, icon("photo")), h("p", null, words), more);

/** A place for many photos, or a folder of them. */
export function photosZone(words, onFiles) {
  const buttons = actions(
    chooseButton("Choose photos", onFiles, { multiple: true, kind: "primary" }),
    chooseButton("Folder", onFiles, { folder: true }),
    cameraButton(1, ([file]) => onFiles([located(file)])),
  );
  return acceptDrops(h("div.stage", null, prompt(words, buttons)), onFiles);
}

/** A place for one photo. `onPhoto` gets the file, or each of the camera's `frames`. */
export function photoSlot(title, words, onPhoto, { frames = 1 } = {}) {
  function onFiles(files) {
    const photos = photosAmong(files);
    if (photos.length === 1) onPhoto(photos[0].file);
    else toast("warn", "Give one photo at a time here.");
  }

  const stage = h("div.stage", null, prompt(words));
  const below = h("div");
  const buttons = actions(chooseButton("Choose photo", onFiles), cameraButton(frames, (files) => onPhoto(...files)));
  const element = acceptDrops(h("section.card.slot", { "aria-label": title }, stage, below, buttons), onFiles);
  return {
    element,
    /** With nothing, the prompt is back. */
    show(figure, ...more) {
      fill(stage, figure ?? prompt(words));
      fill(below, more);
    },
  };
}
