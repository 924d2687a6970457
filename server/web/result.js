// The right-hand pane: a translation, its warnings and its alternatives.

import { $, element, percent } from "./dom.js";
import { findDoubts } from "./doubts.js";
import { markLanguage, nameOf } from "./languages.js";
import { goTo, markSource, markTranslation } from "./marks.js";
import { warningNotices } from "./warnings.js";

const NOTHING = { text: "", warnings: [], segments: [] };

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
  // The input may have changed, and the places in it with it.
  markSource([]);
  for (const place of $("warnings").querySelectorAll("button")) place.disabled = true;
}

/** Adds the next piece of a stream. `translation` is all that has come, this piece included. */
export function showPiece(piece, translation) {
  if ($("output").classList.contains("outdated")) {
    showResult({ ...NOTHING, target: piece.target });
    showWaiting("");
    $("output").classList.remove("outdated");
  }
  const doubts = showText(translation);
  if (piece.warnings.length) showWarnings(translation, doubts);
  $("activity").textContent = `Translating… ${percent(piece.progress)}`;
  $("progress").value = piece.progress;
  $("working").hidden = $("progress").hidden = false;
}

/** The entry of the reply of /translate for the present input, or null to empty the pane. */
export function showResult(translation) {
  shown = translation;
  const { text, target, alternatives = [] } = translation ?? NOTHING;
  const doubts = showText(translation ?? NOTHING);
  $("output").ariaBusy = "false";
  $("output").classList.remove("outdated");
  markLanguage($("output"), target);
  $("working").hidden = $("progress").hidden = true;
  $("copy").disabled = !text;
  $("copy-label").textContent = "Copy";
  $("made-by").hidden = false;
  $("made-by").textContent = translation ? origin(translation) : "";
  showWarnings(translation ?? NOTHING, doubts);
  $("alternatives").hidden = !alternatives.length;
  $("alternatives").inert = false;
  $("alternative-list").replaceChildren(...alternatives.map(alternative));
}

function origin({ model, pivot, progress = 1 }) {
  if (progress < 1) return `Incomplete: ${percent(progress)}`;
  return (model ?? "") + (pivot ? `, through ${nameOf(pivot)}` : "");
}

/** Shows the translation, and marks both it and the input. Returns the sentences that it marked. */
function showText(translation) {
  const doubts = findDoubts($("input").value, translation);
  markSource(doubts);
  markTranslation(translation.text, doubts);
  return doubts;
}

function showWarnings({ warnings, segments }, doubts) {
  // The reply lists its segments' warnings again in their order, among those about the whole text.
  const unlisted = doubts.flatMap((doubt) => doubt.warnings.map((own) => ({ own, doubt })));
  const placed = warnings.map((warning) => {
    const { message, line } = warning;
    const index = unlisted.findIndex(({ own }) => own.message === message && own.line === line);
    if (index < 0) return warning;
    const [{ doubt }] = unlisted.splice(index, 1);
    const place = line ? `line ${line}` : segments.length > 1 && `sentence ${doubt.number}`;
    return { ...warning, place, goTo: () => goTo(doubt) };
  });
  const notices = warningNotices(placed);
  $("warnings").replaceChildren(...notices);
  $("to-warnings").hidden = !notices.length;
  $("to-warnings").onclick = () => $("warnings").scrollIntoView();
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
  document.oncopy = (event) => copyPlainText(event, shown.text);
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
