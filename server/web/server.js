// Watches the server, to notice when it hangs and when a reload changes what it offers.
// The routes that are asked need no key, so this costs nothing of a key's rate.

import { failOpenRequests, Failure, get } from "./api.js";
import { notice } from "./dom.js";
import { keepTrying } from "./retry.js";

const INTERVAL = 3000; // milliseconds between checks, while the page is in sight
// A translation may rightly take minutes. A server that is only busy still answers a check.
const HUNG_AFTER = 10_000;

let listeners;
let outage = null;
let known = null; // the last reply of page/settings, as JSON
let asking = null; // the request for it that is under way

/** The failure of the last check, or null if the server answered it. */
export const currentOutage = () => outage;

/**
 * `onChange` gets the settings, languages and formats: now, and whenever they change. Until they
 * have first come, `onProblem` gets a notice for each failure. `onOutage` is called when the server
 * stops answering, and when it answers again.
 */
export function watchServer({ onChange, onOutage, onProblem }) {
  listeners = { onChange, onOutage };
  keepTrying(check, null, (problem) => onProblem(problem)).catch((error) =>
    onProblem(notice("error", error.message)),
  );
  const checkIfVisible = () => document.hidden || checkServer();
  setInterval(checkIfVisible, INTERVAL);
  document.addEventListener("visibilitychange", checkIfVisible);
}

export function checkServer({ force = false } = {}) {
  if (force) known = null;
  check().catch((error) => error instanceof Failure || reportError(error));
}

async function check() {
  const settings = await (asking ??= askForSettings().finally(() => (asking = null)));
  const latest = JSON.stringify(settings);
  if (latest === known) return;
  known = latest;
  try {
    // The list of pairs can take megabytes, so it is fetched only after a change.
    const [offer, files] = await Promise.all([get("languages"), get("formats")]);
    if (known === latest) listeners.onChange({ settings, offer, files });
  } catch (error) {
    known = null;
    throw error;
  }
}

/** If the reply does not come in time, every other request is given up too. */
async function askForSettings() {
  const hung = () => failOpenRequests(new Failure("The server does not answer.", "soon"));
  const timer = setTimeout(hung, HUNG_AFTER);
  try {
    const settings = await get("page/settings");
    setOutage(null);
    return settings;
  } catch (error) {
    setOutage(error);
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

function setOutage(failure) {
  const hasChanged = Boolean(failure) !== Boolean(outage);
  outage = failure;
  if (hasChanged) listeners.onOutage();
}
