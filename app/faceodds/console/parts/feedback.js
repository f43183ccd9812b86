// Toasts, notices and dialogs.

import { fill, h } from "../lib/dom.js";
import { actions, button, whileBusy } from "./controls.js";
import { icon } from "./icons.js";

const TOAST_MILLISECONDS = 5000;

function showToast(symbol, words) {
  const element = h("div.toast", null, icon(symbol), h("span", null, words));
  fill(document.getElementById("toasts"), element);
  setTimeout(() => element.remove(), TOAST_MILLISECONDS);
}

export const toast = (...words) => showToast("check", words);

export const toastError = (error) => showToast("warning", error.message);

export const notice = (tone, ...words) =>
  h(`div.notice.${tone}`, { role: tone === "bad" && "alert" }, icon("warning"), h("div", null, words));

/** Shows the API's refusal in `place`. Any other error is passed on. */
export async function reportingIn(place, action) {
  try {
    return await action();
  } catch (error) {
    if (error.name !== "Problem") throw error;
    fill(place, notice("bad", error.message));
  }
}

/** `closed` settles when it is gone, and `signal` aborts then. */
export function openDialog(title, ...content) {
  const lifetime = new AbortController();
  const heading = h("h2", null, title);
  const element = h("dialog", { "aria-label": heading.textContent }, heading, content);
  const closed = new Promise((resolve) => element.addEventListener("close", resolve)).then(() => {
    lifetime.abort();
    element.remove();
  });
  document.body.append(element);
  element.showModal();
  return { closed, signal: lifetime.signal, close: () => element.close() };
}

/**
 * A form in a dialog that stays open, with the reason, while `submit` is refused.
 * Gives what `submit` gave (true for nothing), or undefined if it was cancelled.
 */
export async function ask({ title, content, verb, danger = false, submit }) {
  let outcome;
  let submitting;
  const problem = h("div");
  const confirm = h(`button.${danger ? "danger" : "primary"}`, null, verb);
  const cancel = button("Cancel", () => dialog.close());
  const form = h("form.stack", null, content, problem, actions(cancel, confirm));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(confirm, () => {
      submitting = reportingIn(problem, async () => {
        outcome = (await submit(new FormData(form))) ?? true;
        dialog.close();
      });
      return submitting;
    });
  });
  const dialog = openDialog(title, form);
  form.querySelector("input:not([type=checkbox], [type=radio])")?.select();
  await dialog.closed;
  // Closing does not call back a request that has been sent.
  await submitting;
  return outcome;
}
