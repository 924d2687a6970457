// The form that asks for an API key, and the button that forgets it.

import { $ } from "./dom.js";
import { currentKey, setKey, watchKey } from "./key.js";

let required = false;

export function setKeyRequired(value) {
  required = value;
  update();
}

/** For a request that the server refused: drops the key in use, and shows the form. */
export function askForKey() {
  if (currentKey()) {
    setKey(null);
    $("key-problem").textContent = "The server does not accept that key.";
  }
  setKeyRequired(true);
}

export function startKeyForm(onChange) {
  const changed = () => {
    $("key-problem").textContent = "";
    update();
    onChange();
  };
  watchKey(changed);
  $("forget-key").onclick = () => {
    setKey(null);
    changed();
  };
  $("key").onchange = () => ($("key").value = $("key").value.trim());
  $("key-form").onsubmit = (event) => {
    event.preventDefault();
    setKey($("key").value.trim(), $("remember-key").checked);
    $("key").value = "";
    changed();
    $("input").focus();
  };
  update();
}

function update() {
  const wasHidden = $("key-form").hidden;
  $("forget-key").hidden = !currentKey();
  $("key-form").hidden = !required || Boolean(currentKey());
  // Someone in the middle of a sentence must not go on typing into a password field.
  const typing = $("input").value && document.activeElement === $("input");
  if (wasHidden && !$("key-form").hidden && !typing) $("key").focus();
}
