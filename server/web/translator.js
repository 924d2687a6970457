// Translates as the user types. Only the newest input's reply is ever shown.

import { Failure, post, stream } from "./api.js";
import { copy, copyPlainText } from "./clipboard.js";
import { $, button, counted, notice, number } from "./dom.js";
import { startMarks } from "./marks.js";
import { choice, expectedModel, NO_MODEL, showDetected, startPickers } from "./pickers.js";
import { ageProblem, clearProblem, showProblem } from "./problem.js";
import { currentText, showPiece, showProgress, showResult, showWaiting } from "./result.js";
import { keepTrying } from "./retry.js";
import { checkServer, currentOutage } from "./server.js";

const PAUSE = 300; // milliseconds without a keystroke
const ALTERNATIVES = 3;
// A text of up to this many characters gets alternatives. A longer one is streamed, without them.
const SHORT = 200;

let settings = null;
let timer;
let pending;
let partial = null; // as much of the current input's translation as a stream has brought
let isArriving = false; // the stream that is under way has begun to answer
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
  $("format").onchange = translate;
  $("copy").onclick = () => copy(currentText());
  $("output").oncopy = copyPlainText;
  $("cancel").onclick = () => {
    stop();
    const again = button("Try again", () => {
      clearProblem();
      translate();
    });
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
  showServerState(); // the model may have loaded
  if (refused || JSON.stringify(choice()) !== sentChoice) translate();
}

/** Brings up to date what the page says that it is waiting for. */
export function showServerState() {
  if (isArriving || $("working").hidden) return;
  showWaiting(activity());
  ageProblem();
}

export async function translate() {
  if (!settings) return;
  begin();
  const { signal } = pending;
  sentChoice = JSON.stringify(choice());
  const attempt = () => {
    isArriving = false;
    showWaiting(activity());
    return request($("input").value, signal);
  };
  try {
    finish(await keepTrying(attempt, signal, (...problem) => finish(partial, ...problem)));
    if (modelToLoad() || currentOutage()) checkServer(); // neither may hold any longer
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
  refused = isArriving = false;
  if ($("input").value.trim()) ageProblem();
  else clearProblem();
  showWaiting(activity());
  const length = lengthOf($("input").value);
  $("count").textContent = length ? counted(length, "character") : "";
  $("clear").hidden = !length;
}

function finish(translation, problem, failure) {
  if (problem) showProblem(problem, failure);
  else clearProblem();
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
  if (currentOutage()) return "Waiting for the server…";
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
  const fields = { text, ...choice(), format: $("format").value, segments: true };
  if (length > SHORT) return requestInPieces(fields, length, signal);
  const alternatives = Math.min(ALTERNATIVES, settings.max_alternatives);
  return (await post("translate", { ...fields, alternatives }, signal)).translations[0];
}

/** What an earlier try has brought stays on show until this one brings text. */
async function requestInPieces(fields, length, signal) {
  let whole = { text: "", warnings: [], segments: [] };
  for await (const piece of stream("translate", fields, signal)) {
    signal.throwIfAborted();
    isArriving = true;
    clearProblem();
    // An empty piece only moves the progress, which also counts sentences that are yet to be sent.
    if (piece.text || piece.warnings.length) {
      const segments = [...whole.segments, ...piece.segments];
      partial = whole = {
        ...piece,
        text: whole.text + piece.text,
        warnings: [...whole.warnings, ...piece.warnings],
        segments,
        progress: (segments.at(-1)?.end ?? 0) / length,
      };
      showPiece(piece, whole);
    }
    showProgress(piece.progress);
  }
  return { ...whole, progress: 1 };
}
