// The form that asks for an API key, and the button that forgets it.

import { $, isTyping, notice } from "./dom.js";
import { currentKey, setKey, watchKey } from "./key.js";
import { keepTrying } from "./retry.js";

const REFUSED = "The server does not accept that key.";

let required = false;
let checking; // aborts the check of the key that was entered last

export function setKeyRequired(value) {
  required = value;
  update();
}

/** For a request that the server refused: drops the key in use, and shows the form. */
export function askForKey() {
  if (currentKey()) {
    setKey(null);
    showProblem(notice("error", REFUSED));
  }
  setKeyRequired(true);
}

/** `isAccepted` asks the server about a key. `onChange` is called when the key in use changes. */
export function startKeyForm({ isAccepted, onChange }) {
  const changed = () => {
    showProblem("");
    update();
    onChange();
  };
  watchKey(changed);
  $("forget-key").onclick = () => {
    setKey(null);
    changed();
  };
  $("key").onchange = () => ($("key").value = $("key").value.trim());
  // The form keeps the focus until the key is accepted, or a second try would land in the text.
  $("key-form").onsubmit = async (event) => {
    event.preventDefault();
    const key = $("key").value.trim();
    $("key").value = "";
    $("key").focus();
    if (!(await check(key, isAccepted))) return;
    const hasFocus = $("key-form").contains(document.activeElement);
    $("key").value = "";
    setKey(key, $("remember-key").checked);
    changed();
    if (hasFocus) $("input").focus();
  };
  update();
}

/** Whether the server accepts a key. If it does not, or cannot be asked, the form says so. */
async function check(key, isAccepted) {
  checking?.abort();
  const { signal } = (checking = new AbortController());
  showProblem("Checking the key…");
  try {
    if (await keepTrying(() => isAccepted(key, signal), signal, showProblem)) return true;
    showProblem(notice("error", REFUSED));
  } catch (error) {
    if (!signal.aborted) showProblem(notice("error", error.message));
  }
  return false;
}

function showProblem(problem) {
  $("key-problem").replaceChildren(problem);
}

function update() {
  const wasHidden = $("key-form").hidden;
  $("forget-key").hidden = !currentKey();
  $("key-form").hidden = !required || Boolean(currentKey());
  // Someone in the middle of a sentence must not go on typing into a password field.
  if (wasHidden && !$("key-form").hidden && !isTyping()) $("key").focus();
}
