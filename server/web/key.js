// The API key, and the form that asks for it.

import { $ } from "./dom.js";
import { device, tab } from "./storage.js";

export let key = tab.get("key") ?? device.get("key");

function keep(value, remember = false) {
  key = value;
  tab.set("key", value);
  device.set("key", remember ? value : null);
  $("forget-key").hidden = !value;
}

/** Drops the key in use, if there is one, and shows the form. */
export function askForKey(problem = "") {
  if (key) keep(null);
  if (problem || $("key-form").hidden) $("key-problem").textContent = problem;
  if ($("key-form").hidden) {
    $("key-form").hidden = false;
    // Someone in the middle of a sentence must not go on typing into a password field.
    if (!$("input").value || document.activeElement !== $("input")) $("key").focus();
  }
}

export function startKeyForm(onChange) {
  $("forget-key").hidden = !key;
  $("forget-key").onclick = () => {
    askForKey();
    onChange();
  };
  $("key").onchange = () => ($("key").value = $("key").value.trim());
  $("key-form").onsubmit = (event) => {
    event.preventDefault();
    keep($("key").value.trim(), $("remember-key").checked);
    $("key").value = "";
    $("key-form").hidden = true;
    $("input").focus();
    onChange();
  };
}
