// Requests to the server. Paths are relative, so that a proxy may put a prefix before them.

import { askForKey } from "./key-form.js";
import { currentKey } from "./key.js";

const TEMPORARY = [408, 429, 502, 503]; // statuses that are likely to go away without anyone's help

/**
 * Why a request failed, in words for the user. `retry` says when it is worth sending again:
 * "never", "soon" (after `wait` seconds, if the server named a time), "on request" or "with a key".
 */
export class Failure extends Error {
  constructor(message, retry = "never", wait = null) {
    super(message);
    Object.assign(this, { retry, wait });
  }
}

export const keyNeeded = () => new Failure("Enter an API key above.", "with a key");
const unreachable = () => new Failure("The server cannot be reached.", "soon");

let openRequests = new AbortController();

/** Ends every request that is waiting for the server, with `failure`. */
export function failOpenRequests(failure) {
  openRequests.abort(failure);
  openRequests = new AbortController();
}

export const get = (path, signal) => json(path, { signal });
export const post = (path, fields, signal) => json(path, jsonBody(fields, signal));
export const remove = (path) => request(path, { method: "DELETE" });

export function upload(path, fields, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  return json(path, { method: "POST", body, signal });
}

/** An attachment's name and content. */
export async function getFile(path, signal) {
  const { reply, receive } = await request(path, { signal });
  const name = reply.headers.get("Content-Disposition")?.match(/filename\*=UTF-8''([^;]+)/i)?.[1];
  if (!name) throw fromProxy(reply);
  return { name: decodeURIComponent(name), content: await receive(reply.blob()) };
}

/** Yields each piece of a reply in JSON Lines. It throws unless the last line says "done". */
export async function* stream(path, fields, signal) {
  const { reply, receive } = await request(path, jsonBody({ ...fields, stream: true }, signal));
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value, done } = await receive(reader.read());
    if (done) throw new Failure("The connection ended before the translation did.", "soon");
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    for (const line of lines.filter(Boolean)) {
      const piece = parse(line, reply);
      if (piece.error) throw new Failure(piece.error.message, "on request");
      if (piece.done) return;
      yield piece;
    }
  }
}

function jsonBody(fields, signal) {
  const headers = { "Content-Type": "application/json" };
  return { method: "POST", headers, body: JSON.stringify(fields), signal };
}

async function json(path, options) {
  const { reply, receive } = await request(path, options);
  return parse(await receive(reply.text()), reply);
}

/** A successful reply. Read its body through `receive`, which explains a broken connection. */
async function request(path, options) {
  const key = currentKey();
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const signal = AbortSignal.any([openRequests.signal, options.signal].filter(Boolean));
  const receive = async (promise) => {
    const value = await promise.catch(() => null);
    signal.throwIfAborted();
    if (value === null) throw unreachable();
    return value;
  };
  // Without "no-store", a browser makes a request wait for an earlier one to the same address.
  const reply = await receive(fetch(path, { ...options, headers, signal, cache: "no-store" }));
  if (reply.ok) return { reply, receive };

  const message = parse(await receive(reply.text()), reply)?.error?.message;
  if (typeof message !== "string") throw fromProxy(reply);
  if (reply.status === 401) {
    if (key !== currentKey()) return request(path, options); // the key has changed meanwhile
    askForKey();
    throw keyNeeded();
  }
  throw refusal(message, reply, reply.status >= 500 ? "on request" : "never");
}

function parse(text, reply) {
  try {
    return JSON.parse(text);
  } catch {
    throw fromProxy(reply);
  }
}

function fromProxy(reply) {
  const what = `The answer did not come from ct2serve (HTTP ${reply.status}).`;
  return refusal(`${what} A proxy may have stopped the request.`, reply, "on request");
}

function refusal(message, reply, retry) {
  if (!TEMPORARY.includes(reply.status)) return new Failure(message, retry);
  return new Failure(message, "soon", Number(reply.headers.get("Retry-After")) || null);
}
