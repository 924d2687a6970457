// Copies the translation as plain text.

import { $ } from "./dom.js";

export async function copy(text) {
  let copied = true;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    copied = copySelection(text); // a page served over plain HTTP has no `navigator.clipboard`
  }
  $("copy-label").textContent = copied ? "Copied" : "Selected: copy it by hand";
  if (copied) setTimeout(() => ($("copy-label").textContent = "Copy"), 2000);
}

function copySelection(text) {
  getSelection().selectAllChildren($("output"));
  document.oncopy = (event) => copyPlainText(event, text);
  const copied = document.execCommand("copy");
  document.oncopy = null;
  return copied;
}

/** Handles a "copy" event so that the pane's colours and marks are not pasted with the text. */
export function copyPlainText(event, text = getSelection().toString()) {
  if (!text) return;
  event.clipboardData.setData("text/plain", text);
  event.preventDefault();
}
