// Taking a photo, or a short burst of them.

import { fill, h } from "../lib/dom.js";
import { pause } from "../lib/tasks.js";
import { actions, button } from "./controls.js";
import { notice, openDialog } from "./feedback.js";

const FRAME_GAP_MILLISECONDS = 120;

/** Calls `onFrames` with that many files, unless the user cancels. */
export async function takePhotos(count, onFrames) {
  const video = h("video.viewfinder", { autoplay: true, playsinline: true });
  const screen = h("div", null, video);
  const shutter = button("Take photo", snap, { kind: "primary", symbol: "camera" });
  shutter.disabled = true;
  const dialog = openDialog("Camera", h("div.stack", null, screen, actions(button("Cancel", () => dialog.close()), shutter)));

  async function snap() {
    const jpegs = [];
    while (jpegs.length < count) {
      if (jpegs.length) await pause(FRAME_GAP_MILLISECONDS, dialog.signal);
      const canvas = h("canvas", { width: video.videoWidth, height: video.videoHeight });
      canvas.getContext("2d").drawImage(video, 0, 0);
      jpegs.push(new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.95)));
    }
    dialog.close();
    onFrames((await Promise.all(jpegs)).map((jpeg) => new File([jpeg], "camera.jpg")));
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
