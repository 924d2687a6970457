// Translates as the user types. Only the newest input's reply is ever shown.

import { Failure, post, stream } from "./api.js";
import { $, button, counted, notice, number } from "./dom.js";
import { isUnchecked } from "./doubts.js";
import { startMarks } from "./marks.js";
import { choice, expectedModel, NO_MODEL, showDetected, startPickers } from "./pickers.js";
import { copy, copyPlainText, currentText, showPiece, showResult, showWaiting } from "./result.js";
import { keepTrying } from "./retry.js";
import { checkServer } from "./server.js";

const PAUSE = 300; // milliseconds without a keystroke
const ALTERNATIVES = 3;
// A text of up to this many characters gets alternatives. A longer one is streamed, without them.
const SHORT = 200;

let settings = null;
let timer;
let pending;
let partial = null; // as much of the current input's translation as a stream has brought
let sentChoice; // the languages and model of the last request, as JSON
let refused = false; // the last request failed in a way that only new settings can cure

export function startTranslator() {
  startPickers({
    onChange: translate,
    onSwap: () => ($("input").value = currentText() ?? $("input").value),
  });
  startMarks();
  $("input").oninput = () => {
    if (!settings) return;
    begin();
    timer = setTimeout(translate, $("input").value ? PAUSE : 0);
  };
  $("input").onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) translate();
  };
  $("html").onchange = translate;
  $("copy").onclick = copy;
  $("output").oncopy = copyPlainText;
  $("cancel").onclick = () => {
    stop();
    const again = button("Try again", translate);
    finish(partial, notice("warning", "You cancelled the translation.", again));
    $("output").focus({ preventScroll: true });
  };
  $("clear").onclick = () => {
    $("input").focus();
    $("input").select();
    document.execCommand("delete"); // unlike setting the value, this can be undone
  };
}

/** Translates again only if the outcome can differ, since a long text may be under way. */
export function setSettings(serverSettings) {
  settings = serverSettings;
  if (!partial && !$("working").hidden) showWaiting(activity()); // its model may have loaded
  if (refused || JSON.stringify(choice()) !== sentChoice) translate();
}

export async function translate() {
  if (!settings) return;
  begin();
  const { signal } = pending;
  sentChoice = JSON.stringify(choice());
  const attempt = () => {
    partial = null;
    showWaiting(activity());
    return request($("input").value, signal);
  };
  try {
    finish(await keepTrying(attempt, signal, (problem) => finish(partial, problem)));
    if (modelToLoad()) checkServer(); // it may be loaded now
  } catch (error) {
    if (signal.aborted) return;
    refused = true;
    finish(partial, notice("error", error.message));
  }
}

function stop() {
  clearTimeout(timer);
  pending?.abort();
}

/** Drops the work for earlier input. */
function begin() {
  stop();
  pending = new AbortController();
  partial = null;
  refused = false;
  $("problem").replaceChildren();
  showWaiting(activity());
  const length = lengthOf($("input").value);
  $("count").textContent = length ? counted(length, "character") : "";
  $("clear").hidden = !length;
}

function finish(translation, ...problem) {
  $("problem").replaceChildren(...problem);
  showResult(translation);
  showDetected(translation?.source);
}

/** The server counts code points. */
const lengthOf = (text) => [...text].length;

function modelToLoad() {
  const model = settings.models_to_load.length > 0 && expectedModel();
  return settings.models_to_load.includes(model) ? model : null;
}

function activity() {
  if (!$("input").value.trim()) return "";
  const model = modelToLoad();
  return model ? `Loading the model ${model}…` : "Translating…";
}

async function request(text, signal) {
  if (!choice()) throw new Failure(NO_MODEL);
  if (!text.trim()) return null;
  const length = lengthOf(text);
  if (length > settings.max_characters) {
    const limit = number(settings.max_characters);
    throw new Failure(`The text has ${number(length)} characters, and the limit is ${limit}.`);
  }
  const format = $("html").checked ? "html" : "text";
  const fields = { text, ...choice(), format, segments: true };
  if (length > SHORT) return requestInPieces(fields, signal);
  const alternatives = Math.min(ALTERNATIVES, settings.max_alternatives);
  return (await post("translate", { ...fields, alternatives }, signal)).translations[0];
}

async function requestInPieces(fields, signal) {
  for await (const piece of stream("translate", fields, signal)) {
    signal.throwIfAborted();
    if (!partial) $("problem").replaceChildren(); // that of an earlier try
    const { text = "", warnings = [], segments = [] } = partial ?? {};
    const isNew = (warning) => !isUnchecked(warning) || !warnings.some(isUnchecked);
    partial = {
      ...piece,
      text: text + piece.text,
      warnings: [...warnings, ...piece.warnings.filter(isNew)],
      segments: [...segments, ...piece.segments],
    };
    showPiece(piece, partial);
  }
  return { ...partial, progress: 1 };
}
