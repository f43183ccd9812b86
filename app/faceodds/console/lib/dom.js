// Every element is made here, and a string only ever becomes text.

/** `tag` may carry classes, as in "p.hint". `onclick` and the like take functions. */
export function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  if (classes.length) element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces the children. Lists are flattened, and false, null and "" are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Users' text, isolated so that its writing direction cannot reorder the words around it. */
export const label = (text) => h("bdi", null, text);

export const bold = (text) => h("b", null, label(text));

/** Calls `action` once the element has come near the screen, and gives the element. */
export function whenNear(element, action) {
  const watcher = new IntersectionObserver(
    (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      watcher.disconnect();
      action();
    },
    { rootMargin: "100%" },
  );
  watcher.observe(element);
  return element;
}

const TYPING_MILLISECONDS = 150;

/** Calls `action` whenever the typing pauses. */
export function onTyped(input, action) {
  let timer;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => input.isConnected && action(), TYPING_MILLISECONDS);
  });
  return input;
}
