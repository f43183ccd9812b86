// Start-up: find a key, then show the view that the address names.

import { Api } from "./lib/api.js";
import { Session } from "./lib/session.js";
import { toast, toastError } from "./parts/feedback.js";
import { Shell } from "./parts/shell.js";
import { outageView, signInView } from "./views/sign-in.js";

// Session storage ends with the tab, so a shared computer keeps no key.
const STORED_KEY = "faceodds.key";
const root = document.getElementById("app");
let shell = null;

function takeKeyFromAddress() {
  const [, key] = location.hash.match(/^#key=(.*)$/) ?? [];
  if (key !== undefined) history.replaceState(null, "", location.pathname + location.search);
  return key;
}

async function signIn(key) {
  const api = new Api(key);
  api.addEventListener("limited", () => toast("warn", "This key has used up its requests for now. Waiting…"));
  const session = await Session.open(api);
  api.addEventListener("refused", () => shell?.session === session && signOut("The key was revoked, or has expired."));
  sessionStorage.setItem(STORED_KEY, key);
  shell?.close();
  shell = new Shell(session, () => signOut());
  root.replaceChildren(shell.element);
  shell.show();
}

function showAlone(view) {
  shell?.close();
  shell = null;
  root.replaceChildren(view);
  root.querySelector("input, button").focus();
}

function signOut(reason) {
  sessionStorage.clear();
  showAlone(signInView(signIn, reason));
}

async function start(key) {
  if (!key) return signOut();
  sessionStorage.setItem(STORED_KEY, key);
  await signIn(key).catch((error) => (error.isPassing ? showAlone(outageView(error, () => start(key), () => signOut())) : signOut(error.message)));
}

addEventListener("hashchange", () => {
  const key = takeKeyFromAddress();
  if (key) start(key);
  else shell?.show({ moveFocus: true });
});
addEventListener("pagehide", () => shell?.close());
addEventListener("pageshow", ({ persisted }) => persisted && shell?.show());
history.scrollRestoration = "manual";

// Whatever an action fails with ends here, so that none fails in silence.
addEventListener("unhandledrejection", (event) => {
  if (event.reason?.name !== "AbortError") toastError(event.reason);
  if (["AbortError", "Problem"].includes(event.reason?.name)) event.preventDefault();
});

// A photo dropped beside its target must not replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

start(takeKeyFromAddress() ?? sessionStorage.getItem(STORED_KEY));
