// What is shown before there is a session: the question for a key, or word of an outage.

import { h } from "../lib/dom.js";
import { brand } from "../parts/brand.js";
import { actions, button, field, whileBusy } from "../parts/controls.js";
import { notice, reportingIn } from "../parts/feedback.js";

export function signInView(signIn, reason) {
  const key = h("input", { type: "password", required: true, pattern: "\\s*[ -~]+\\s*", autocomplete: "off" });
  const problem = h("div", null, reason && notice("bad", reason));
  const submit = h("button.primary", null, "Sign in");
  const hint = ["The first start puts one in the file ", h("code", null, "api-key"), " of the data directory, and ", h("code", null, "faceodds keys create"), " makes more. It is kept until this tab closes."];

  function onsubmit(event) {
    event.preventDefault();
    whileBusy(submit, () => reportingIn(problem, () => signIn(key.value.trim())));
  }

  document.title = "Sign in · faceodds";
  const form = h("form.card.stack", { onsubmit }, brand(), h("h1", null, "Sign in"), field("API key", key, hint), problem, submit);
  return h("main.sign-in", null, form);
}

export function outageView(problem, tryAgain, signOut) {
  const buttons = actions(button("Try again", tryAgain, { kind: "primary" }), button("Sign out", signOut));
  return h("main.sign-in", null, h("div.card.stack", null, brand(), h("h1", null, "Not available"), notice("bad", problem.message), h("p", null, "You are still signed in."), buttons));
}
