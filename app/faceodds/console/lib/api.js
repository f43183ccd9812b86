// The public HTTP API. URLs are relative, so the console works under a proxy's path prefix.

import { Problem } from "./problem.js";
import { pause } from "./tasks.js";

const TRIES = 3;
const RETRY_MILLISECONDS = 500;
const OUTAGES = [502, 503, 504];
const PATIENCE_MILLISECONDS = 30_000;
// An upload gets longer, as much as a poor mobile connection needs.
const SLOWEST_BYTES_A_MILLISECOND = 50;

/** A template tag that keeps each value within its own segment of the path. */
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

export const jpegFrom = (base64) => new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], { type: "image/jpeg" });

/** Fires "refused" when the key no longer works, and "limited" while it waits out the key's rate limit. */
export class Api extends EventTarget {
  #key;

  constructor(key) {
    super();
    this.#key = key;
  }

  get(route, query = {}, signal = undefined) {
    const given = Object.entries(query).filter(([, value]) => value);
    return this.#call(`${route}?${new URLSearchParams(given)}`, { signal, repeatable: true });
  }

  /** Every item of a paged list. */
  async all(route, signal, query = {}) {
    const items = [];
    let cursor;
    do {
      const page = await this.get(route, { ...query, cursor, limit: 1000 }, signal);
      items.push(...page.items);
      cursor = page.next_cursor;
    } while (cursor);
    return items;
  }

  send(method, route, body) {
    const headers = body && { "Content-Type": "application/json" };
    return this.#call(route, { method, headers, body: JSON.stringify(body) });
  }

  sendFile(route, file, signal) {
    const headers = { "Content-Type": "application/octet-stream" };
    return this.#call(route, { method: "POST", headers, body: file, signal, repeatable: true, bytes: file.size });
  }

  /** A list is sent as a part for each item. */
  async upload(route, fields, signal) {
    const body = new FormData();
    let bytes = 0;
    for (const [name, given] of Object.entries(fields)) {
      for (const value of [given ?? []].flat()) {
        // The file's name may be a person's, and the service has no use for it.
        if (value instanceof Blob) body.append(name, await readable(value), "photo");
        // In a text field, a browser would change a name's line breaks, and so name somebody new.
        else body.append(name, /[\r\n]/.test(value) ? new Blob([value]) : value);
        bytes += value.size ?? 0;
      }
    }
    return this.#call(route, { method: "POST", body, signal, repeatable: true, bytes });
  }

  /** A call that is not `repeatable` is sent again only if the service says that it did nothing. */
  async #call(route, { repeatable = false, ...request }) {
    for (let tries = 1; ; ) {
      const { content, problem, wait } = await this.#try(route, request);
      if (!problem) return content;
      if (problem.status === 401) this.dispatchEvent(new Event("refused"));
      if (problem.status === 429) {
        this.dispatchEvent(new Event("limited"));
      } else {
        const isOutage = problem.code === "unreachable" || OUTAGES.includes(problem.status);
        const isSafe = repeatable || problem.code === "busy";
        if (!isSafe && (isOutage || problem.code === "timeout")) problem.message += " The change may or may not have been made.";
        if (!isOutage || !isSafe || tries++ === TRIES) throw problem;
      }
      await pause(wait || RETRY_MILLISECONDS * tries, request.signal);
    }
  }

  async #try(route, { bytes = 0, signal, headers, ...request }) {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), PATIENCE_MILLISECONDS + bytes / SLOWEST_BYTES_A_MILLISECOND);
    try {
      const reply = await fetch(`v1/${route}`, {
        ...request,
        headers: { ...headers, Authorization: `Bearer ${this.#key}` },
        signal: AbortSignal.any([deadline.signal, signal ?? deadline.signal]),
      });
      const isJson = reply.status !== 204 && reply.headers.get("Content-Type")?.includes("json");
      const content = isJson ? await reply.json() : undefined;
      if (reply.ok) return { content };
      return { problem: new Problem({ ...content, status: reply.status }), wait: 1000 * reply.headers.get("Retry-After") };
    } catch {
      signal?.throwIfAborted();
      return { problem: new Problem({ code: deadline.signal.aborted ? "timeout" : "unreachable" }) };
    } finally {
      clearTimeout(timer);
    }
  }
}

/** To `fetch`, a file that has gone looks like a service that has. */
async function readable(file) {
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Problem({ code: "unreadable_file" });
  });
  return file;
}
