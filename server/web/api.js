// Requests to the server. Paths are relative, so that a proxy may put a prefix before them.

import { askForKey } from "./key-form.js";
import { currentKey } from "./key.js";

const TEMPORARY = [408, 429, 502, 503]; // statuses that are likely to go away without anyone's help
// The codes of such errors. One that ends a stream has no status.
const TEMPORARY_CODES = [
  "model_failed",
  "model_replaced",
  "model_unloaded",
  "out_of_memory",
  "overloaded",
  "shutting_down",
];

/**
 * Why a request failed, in words for the user. `retry` says when it is worth sending again:
 * "never", "soon" (after `wait` seconds, if the server named a time), "on request" or "with a key".
 * `code` is the server's, if it gave one.
 */
export class Failure extends Error {
  constructor(message, retry = "never", { wait = null, code = null } = {}) {
    super(message);
    Object.assign(this, { retry, wait, code });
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

/** Whether the server accepts `key`, which need not be the one in use. */
export async function isAccepted(key, signal) {
  try {
    await json("models", { key, signal });
  } catch (error) {
    if (error.code === "invalid_key") return false;
    if (error.code !== "rate_limited") throw error; // only a valid key has a rate
  }
  return true;
}

/** A field with no value is left out. */
export function upload(path, fields, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value) body.append(name, value);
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
      if (piece.error) throw inStream(piece.error);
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
  const key = options.key ?? currentKey();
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

  const error = parse(await receive(reply.text()), reply)?.error;
  if (typeof error?.message !== "string") throw fromProxy(reply);
  if (reply.status === 401 && !("key" in options)) {
    if (key !== currentKey()) return request(path, options); // the key has changed meanwhile
    askForKey();
    throw keyNeeded();
  }
  throw refusal(error, reply, reply.status >= 500 ? "on request" : "never");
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
  return refusal({ message: `${what} A proxy may have stopped the request.` }, reply, "on request");
}

function refusal({ code, message }, reply, retry) {
  if (!TEMPORARY.includes(reply.status)) return new Failure(message, retry, { code });
  const wait = Number(reply.headers.get("Retry-After")) || null;
  return new Failure(message, "soon", { wait, code });
}

function inStream({ code, message }) {
  return new Failure(message, TEMPORARY_CODES.includes(code) ? "soon" : "on request", { code });
}
