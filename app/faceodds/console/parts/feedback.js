// Toasts, notices and dialogs.

import { fill, h } from "../lib/dom.js";
import { refusal } from "../lib/problem.js";
import { actions, button, whileBusy } from "./controls.js";
import { icon } from "./icons.js";

const TOAST_MILLISECONDS = { good: 5000, warn: 10_000 };

const symbolOf = (tone) => icon(tone === "good" ? "check" : "warning");

export function toast(tone, ...words) {
  const element = h("div.toast", null, symbolOf(tone), h("span", null, words));
  fill(document.getElementById("toasts"), element);
  setTimeout(() => element.remove(), TOAST_MILLISECONDS[tone]);
}

export const toastError = (error) => toast("warn", error.message);

export const notice = (tone, ...words) => h(`div.notice.${tone}`, { role: tone === "bad" && "alert" }, symbolOf(tone), h("div", null, words));

/** Shows a refusal in `place`, and offers another try if one may help. Any other error is passed on. */
export async function reportingIn(place, action) {
  try {
    return await action();
  } catch (error) {
    if (error.name !== "Problem") throw error;
    if (place.closest("dialog")?.open === false) return toastError(error);
    const form = place.closest("form");
    const element = notice("bad", faultsIn(form, error) ?? error.message);
    // A form has its own button for that.
    if (error.isPassing && !form) element.append(button("Try again", () => reportingIn(place, action)));
    fill(place, element);
  }
}

/** A form's controls have the names of the API's fields, so a fault can be put in the form's words. */
function faultsIn(form, { faults }) {
  return Object.entries(faults ?? {})
    .map(([path, message]) => {
      const control = form?.elements[path.split(".").at(-1)];
      control?.focus();
      return `${control?.labels[0].firstChild.textContent ?? "This cannot be used"}: ${message}.`;
    })
    .join(" ") || null;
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
  return { element, closed, signal: lifetime.signal, close: () => element.close() };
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
  const box = form.querySelector("input:not([type=checkbox], [type=radio], [readonly])");
  box?.focus();
  box?.select();
  await dialog.closed;
  // Closing does not call back a request that has been sent.
  await submitting;
  return outcome;
}

/**
 * As `ask`, for a step whose effect depends on what is stored. `describe` words what `load` gives.
 * If those words no longer hold when the user agrees, nothing is done until they agree to the new ones.
 */
export async function askAfresh({ load, describe, content, submit, ...question }) {
  const description = h("div.stack", null, describe(await load()));
  let agreed = description.textContent;
  return ask({
    ...question,
    content: [description, content],
    async submit(form) {
      const latest = h("div", null, describe(await load()));
      if (latest.textContent === agreed) return submit(form);
      agreed = fill(description, [...latest.childNodes]).textContent;
      throw refusal("This has just changed, and nothing was done. Read it again before you confirm.");
    },
  });
}
