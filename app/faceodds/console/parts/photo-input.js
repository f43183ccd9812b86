// The ways to give a photo: choose, drop, paste or take one.

import { fill, h } from "../lib/dom.js";
import { actions, button } from "./controls.js";
import { notice, openDialog } from "./feedback.js";
import { icon } from "./icons.js";

// Not image/* alone: some systems know no type for these.
const ACCEPTED = "image/*,.heic,.heif,.avif,.pgm";

export function chooseButton(text, onFiles, { multiple, folder, kind, accept = ACCEPTED } = {}) {
  const input = h("input", { type: "file", hidden: true, multiple, webkitdirectory: folder, accept: !folder && accept });
  input.addEventListener("change", () => {
    if (input.files.length) onFiles([...input.files]);
    input.value = "";
  });
  return [button(text, () => input.click(), { kind, symbol: folder ? "folder" : "photo" }), input];
}

export const cameraButton = (onFiles) => button("Camera", () => takePhoto(onFiles), { symbol: "camera" });

export function acceptDrops(element, onFiles) {
  element.addEventListener("dragover", () => element.classList.add("dropping"));
  element.addEventListener("dragleave", () => element.classList.remove("dropping"));
  element.addEventListener("drop", ({ dataTransfer }) => {
    element.classList.remove("dropping");
    if (dataTransfer.files.length) onFiles([...dataTransfer.files]);
  });
  return element;
}

export function acceptPastes(signal, onFiles) {
  const onPaste = ({ clipboardData }) => {
    if (clipboardData.files.length && !document.querySelector("dialog")) onFiles([...clipboardData.files]);
  };
  document.addEventListener("paste", onPaste, { signal });
}

/** A place for one photo. `show` puts a figure where the prompt was. */
export function photoSlot(title, prompt, onFile) {
  const onFiles = ([file]) => onFile(file);
  const stage = h("div.stage", null, h("div.prompt", null, h("span.emblem", null, icon("photo")), h("p", null, prompt)));
  const buttons = actions(chooseButton("Choose photo", onFiles), cameraButton(onFiles));
  const element = acceptDrops(h("section.card.slot", { "aria-label": title }, stage, buttons), onFiles);
  return { element, show: (figure) => fill(stage, figure) };
}

async function takePhoto(onFiles) {
  const video = h("video.viewfinder", { autoplay: true, playsinline: true });
  const screen = h("div", null, video);
  const shutter = button("Take photo", snap, { kind: "primary", symbol: "camera" });
  shutter.disabled = true;
  const dialog = openDialog("Camera", h("div.stack", null, screen, actions(button("Cancel", () => dialog.close()), shutter)));

  async function snap() {
    const canvas = h("canvas", { width: video.videoWidth, height: video.videoHeight });
    canvas.getContext("2d").drawImage(video, 0, 0);
    const jpeg = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.95));
    dialog.close();
    onFiles([new File([jpeg], "camera.jpg")]);
  }

  video.addEventListener("playing", () => {
    shutter.disabled = false;
    shutter.focus();
  });
  if (!navigator.mediaDevices) {
    return fill(screen, notice("bad", "Browsers lend their camera only to pages on HTTPS or localhost."));
  }
  try {
    video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { width: { ideal: 1280 }, facingMode: "user" } });
  } catch (error) {
    return fill(screen, notice("bad", `The camera is not available: ${error.message}.`));
  }
  await dialog.closed;
  for (const track of video.srcObject.getTracks()) track.stop();
}
