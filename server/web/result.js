// The right-hand pane: a translation, its warnings and its alternatives.

import { $, element, percent } from "./dom.js";
import { aboutTheWhole, findDoubts } from "./doubts.js";
import { markLanguage, nameOf } from "./languages.js";
import { goTo, leaveSentence, markSource, markTranslation } from "./marks.js";
import { warningNotices } from "./warnings.js";

const NOTHING = { text: "", warnings: [], segments: [] };

let shown = null;

/** Null while the text on show belongs to an earlier input. */
export const currentText = () => ($("copy").disabled ? null : shown.text);

/** Fades what is on show, and says what the page is waiting for. */
export function showWaiting(activity) {
  markOutdated($("output"), true);
  markOutdated($("warnings"), true);
  $("copy").disabled = $("alternatives").inert = true;
  $("activity").textContent = activity;
  $("working").hidden = !activity;
  $("progress").hidden = $("made-by").hidden = true;
  // The input may have changed, and the places in it with it.
  markSource([]);
  leaveSentence();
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
}

export function showProgress(share) {
  $("activity").textContent = `Translating… ${percent(share)}`;
  $("progress").value = share;
  $("working").hidden = $("progress").hidden = false;
}

/** The entry of the reply of /translate for the present input, or null to empty the pane. */
export function showResult(translation) {
  shown = translation;
  const { text, target, alternatives = [] } = translation ?? NOTHING;
  const doubts = showText(translation ?? NOTHING);
  markOutdated($("output"), false);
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

function showWarnings({ warnings }, doubts) {
  const ofSentences = doubts.flatMap((doubt) =>
    doubt.warnings.map((warning) => ({ ...warning, place: doubt.place, goTo: () => goTo(doubt) })),
  );
  const wasOpen = $("warnings").querySelector("details")?.open;
  const notices = warningNotices([...aboutTheWhole(warnings, ofSentences), ...ofSentences]);
  $("warnings").replaceChildren(...notices);
  if (wasOpen) $("warnings").querySelector("details")?.setAttribute("open", "");
  markOutdated($("warnings"), false);
  $("to-warnings").hidden = !notices.length;
  $("to-warnings").onclick = () => $("warnings").scrollIntoView();
}

function markOutdated(node, isOutdated) {
  node.ariaBusy = String(isOutdated);
  node.classList.toggle("outdated", isOutdated);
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
