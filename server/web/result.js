// The right-hand pane: a translation, its warnings and its alternatives.

import { $, element, percent } from "./dom.js";
import { markLanguage, nameOf } from "./languages.js";
import { warningNotices } from "./warnings.js";

let shown = null;

/** Null while the text on show belongs to an earlier input. */
export const currentText = () => ($("copy").disabled ? null : shown.text);

/** Fades what is on show, and says what the page is waiting for. */
export function showWaiting(activity) {
  $("output").ariaBusy = "true";
  $("output").classList.add("outdated");
  $("copy").disabled = $("alternatives").inert = true;
  $("activity").textContent = activity;
  $("working").hidden = !activity;
  $("progress").hidden = $("made-by").hidden = true;
}

/** Adds the next piece of a stream. `translation` is all that has come, this piece included. */
export function showPiece(piece, translation) {
  if ($("output").classList.contains("outdated")) {
    showResult(translation);
    showWaiting("");
    $("output").classList.remove("outdated");
  } else {
    $("output").append(piece.text); // to set the whole text again would end a selection in it
    if (piece.warnings.length) showWarnings(translation.warnings);
  }
  $("activity").textContent = `Translating… ${percent(piece.progress)}`;
  $("progress").value = piece.progress;
  $("working").hidden = $("progress").hidden = false;
}

/** An entry of the reply of /translate, or null to empty the pane. */
export function showResult(translation) {
  shown = translation;
  const { text = "", target, warnings = [], alternatives = [] } = translation ?? {};
  if ($("output").textContent !== text) $("output").textContent = text;
  $("output").ariaBusy = "false";
  $("output").classList.remove("outdated");
  markLanguage($("output"), target);
  $("working").hidden = $("progress").hidden = true;
  $("copy").disabled = !text;
  $("copy-label").textContent = "Copy";
  $("made-by").hidden = false;
  $("made-by").textContent = translation ? origin(translation) : "";
  showWarnings(warnings);
  $("alternatives").hidden = !alternatives.length;
  $("alternatives").inert = false;
  $("alternative-list").replaceChildren(...alternatives.map(alternative));
}

function origin({ model, pivot, progress = 1 }) {
  if (progress < 1) return `Incomplete: ${percent(progress)}`;
  return (model ?? "") + (pivot ? `, through ${nameOf(pivot)}` : "");
}

function showWarnings(warnings) {
  const placed = warnings.map(({ message, line, count }) => ({
    count,
    message,
    place: line && `line ${line}`,
    goTo: () => selectLine(line),
  }));
  const notices = warningNotices(placed);
  $("warnings").replaceChildren(...notices);
  $("to-warnings").hidden = !notices.length;
  $("to-warnings").onclick = () => $("warnings").scrollIntoView();
}

/** The text field shows no line numbers, so a warning's line is selected in it. */
function selectLine(number) {
  const lines = $("input").value.split("\n");
  const start = lines.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
  // A browser scrolls to the caret when the field takes the focus, but not to a selection.
  $("input").setSelectionRange(start, start);
  $("input").focus();
  $("input").setSelectionRange(start, start + (lines[number - 1]?.length ?? 0));
}

function alternative({ text }, index) {
  const button = element("button", { type: "button", title: "Use this translation" }, text);
  markLanguage(button, shown.target);
  button.onclick = () => {
    const alternatives = shown.alternatives.with(index, { text: shown.text });
    showResult({ ...shown, text, alternatives });
    $("alternative-list").children[index].firstChild.focus();
  };
  return element("li", { className: "card" }, button);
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
