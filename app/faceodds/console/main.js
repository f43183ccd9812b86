// Start-up: find a key, then show the view that the address names.

import { Api } from "./lib/api.js";
import { Session } from "./lib/session.js";
import { toastError } from "./parts/feedback.js";
import { Shell } from "./parts/shell.js";
import { signInView } from "./views/sign-in.js";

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
  const session = await Session.open(new Api(key, () => shell && signOut("The key was revoked.")));
  sessionStorage.setItem(STORED_KEY, key);
  shell?.close();
  shell = new Shell(session, () => signOut());
  root.replaceChildren(shell.element);
  shell.show();
}

function signOut(reason) {
  sessionStorage.clear();
  shell?.close();
  shell = null;
  root.replaceChildren(signInView(signIn, reason));
  root.querySelector("input").focus();
}

function start(key) {
  if (key) signIn(key).catch((error) => signOut(error.message));
  else signOut();
}

addEventListener("hashchange", () => {
  const key = takeKeyFromAddress();
  if (key) start(key);
  else shell?.show({ moveFocus: true });
});

// Whatever an action fails with ends here, so that none fails in silence.
addEventListener("unhandledrejection", (event) => {
  if (event.reason?.name !== "AbortError") toastError(event.reason);
  if (["AbortError", "Problem"].includes(event.reason?.name)) event.preventDefault();
});

// A photo dropped beside its target must not replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

start(takeKeyFromAddress() ?? sessionStorage.getItem(STORED_KEY));
