// Requests to the server. Paths are relative, so that a proxy may put a prefix before them.

import { askForKey, key } from "./key.js";

/** The message is for the user. With `passing`, the same request may succeed later. */
export class Failure extends Error {
  constructor(message, { passing = false, needsKey = false } = {}) {
    super(message);
    Object.assign(this, { passing, needsKey });
  }
}

export const get = (path, signal) => request(path, { signal });
export const getFile = (path) => request(path, {}, "blob");

export function post(path, fields, signal) {
  const headers = { "Content-Type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(fields), signal });
}

export function upload(path, fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  return request(path, { method: "POST", body });
}

async function request(path, options, kind = "json") {
  const sent = key;
  const headers = { ...options.headers, ...(sent && { Authorization: `Bearer ${sent}` }) };
  const reply = await fetch(path, { ...options, headers }).catch(() => null);
  const body = await reply?.[reply.ok ? kind : "json"]().catch(() => null);
  options.signal?.throwIfAborted();
  if (!reply) throw new Failure("The server cannot be reached.", { passing: true });
  if (reply.ok && body) return body;

  // Our own error shape, or LibreTranslate's. Anything else comes from a proxy.
  const message = body?.error?.message ?? body?.error;
  if (typeof message !== "string") {
    const what = `The answer did not come from ct2serve (HTTP ${reply.status}).`;
    throw new Failure(`${what} A proxy may have stopped the request.`, { passing: true });
  }
  if (reply.status === 401 || reply.status === 403) {
    if (sent === key) askForKey(sent ? "The server does not accept that key." : "");
    throw new Failure("Enter an API key above.", { needsKey: true });
  }
  const wait = reply.headers.get("Retry-After");
  throw new Failure(reply.status === 429 && wait ? `${message} Wait ${wait} s.` : message, {
    passing: [408, 429].includes(reply.status) || reply.status >= 500,
  });
}
