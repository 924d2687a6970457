// The right-hand pane: a translation, its warnings and its alternatives.

import { $, element, notice } from "./dom.js";
import { markLanguage, nameOf } from "./languages.js";

let shown = null;

/** Null while the text on show belongs to an earlier input. */
export const currentText = () => ($("copy").disabled ? null : shown.text);

export function showWaiting() {
  $("output").ariaBusy = "true";
  $("copy").disabled = $("alternatives").inert = true;
}

/** An entry of the reply of /translate, or null to empty the pane. */
export function showResult(translation) {
  shown = translation;
  const { text = "", target, model, pivot, warnings = [], alternatives = [] } = translation ?? {};
  $("output").textContent = text;
  $("output").ariaBusy = "false";
  markLanguage($("output"), target);
  $("copy").disabled = !text;
  $("copy-label").textContent = "Copy";
  $("made-by").textContent = (model ?? "") + (pivot ? `, through ${nameOf(pivot)}` : "");
  $("warnings").replaceChildren(...warnings.map(({ message }) => notice("warning", message)));
  $("alternatives").hidden = !alternatives.length;
  $("alternatives").inert = false;
  $("alternative-list").replaceChildren(...alternatives.map(alternative));
}

function alternative({ text }, index) {
  const button = element("button", { type: "button", title: "Use this translation" }, text);
  markLanguage(button, shown.target);
  button.onclick = () => {
    const alternatives = shown.alternatives.with(index, { text: shown.text });
    showResult({ ...shown, text, alternatives });
    $("alternative-list").children[index].firstChild.focus();
  };
  return element("li", {}, button);
}

export async function copy() {
  let copied = true;
  try {
    await navigator.clipboard.writeText(shown.text);
  } catch {
    copied = copySelection(); // a page served over plain HTTP has no `navigator.clipboard`
  }
  $("copy-label").textContent = copied ? "Copied" : "Selected: copy it by hand";
  if (copied) setTimeout(() => ($("copy-label").textContent = "Copy"), 2000);
}

function copySelection() {
  getSelection().selectAllChildren($("output"));
  document.oncopy = (event) => {
    event.clipboardData.setData("text/plain", shown.text); // without the pane's colours
    event.preventDefault();
  };
  const copied = document.execCommand("copy");
  document.oncopy = null;
  return copied;
}
