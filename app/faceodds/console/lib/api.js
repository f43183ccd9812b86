// The public HTTP API. URLs are relative, so the console works under a proxy's path prefix.

import { pause } from "./dom.js";

const TRIES = 4;
const TRY_AGAIN = [429, 503];

export class Problem extends Error {
  name = "Problem";

  constructor(code, detail) {
    super(detail);
    this.code = code;
  }
}

/** A template tag that keeps each value within its own segment of the path. */
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

export class Api {
  #key;
  #onKeyRefused;

  constructor(key, onKeyRefused) {
    this.#key = key;
    this.#onKeyRefused = onKeyRefused;
  }

  get(route, query = {}, signal = undefined) {
    const given = Object.entries(query).filter(([, value]) => value);
    return this.#call(`${route}?${new URLSearchParams(given)}`, { signal }, true);
  }

  /** Every item of a paged list. */
  async all(route, signal) {
    const items = [];
    let cursor;
    do {
      const page = await this.get(route, { cursor, limit: 1000 }, signal);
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
    return this.#call(route, { method: "POST", headers, body: file, signal }, true);
  }

  upload(route, fields, signal) {
    const body = new FormData();
    for (const [name, value] of Object.entries(fields)) {
      // The file's name may be a person's, and the service has no use for it.
      if (value instanceof Blob) body.append(name, value, "photo");
      else body.append(name, value);
    }
    return this.#call(route, { method: "POST", body, signal }, true);
  }

  /** A call that is not `repeatable` is sent again only if the service says that it did nothing. */
  async #call(route, request, repeatable = false) {
    const headers = { ...request.headers, Authorization: `Bearer ${this.#key}` };
    for (let tries = 1; ; tries++) {
      const reply = await fetch(`v1/${route}`, { ...request, headers }).catch(() => {
        request.signal?.throwIfAborted();
        throw new Problem("unreachable", "The service did not answer. Is it still running?");
      });
      const type = reply.headers.get("Content-Type") ?? "";
      const content = await (type.includes("json") && reply.status !== 204 ? reply.json() : reply.blob());
      if (reply.ok) return content;
      if (reply.status === 401) this.#onKeyRefused();
      const isSafe = repeatable || reply.status === 429 || content.code === "busy";
      if (!TRY_AGAIN.includes(reply.status) || !isSafe || tries === TRIES) {
        throw new Problem(content.code, content.detail ?? `The server answered ${reply.status}.`);
      }
      await pause(1000 * (Number(reply.headers.get("Retry-After")) || 1), request.signal);
    }
  }
}
