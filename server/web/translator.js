// Translates as the user types. Only the newest input's reply is ever shown.

import { Failure, post } from "./api.js";
import { $, counted, notice, number, retryButton } from "./dom.js";
import { choice, showDetected, startPickers } from "./pickers.js";
import { copy, currentText, showResult, showWaiting } from "./result.js";

const PAUSE = 300; // milliseconds without a keystroke
const ALTERNATIVES = 3;
const SHORT = 200; // characters; alternatives widen the beam, and long ones are not read

let settings = null;
let timer;
let pending;

export function startTranslator(serverSettings) {
  settings = serverSettings;
  startPickers({
    onChange: translate,
    onSwap: () => ($("input").value = currentText() ?? $("input").value),
  });
  $("input").oninput = () => {
    begin();
    timer = setTimeout(translate, $("input").value ? PAUSE : 0);
  };
  $("input").onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) translate();
  };
  $("html").onchange = translate;
  $("copy").onclick = copy;
  $("clear").onclick = () => {
    $("input").focus();
    $("input").select();
    document.execCommand("delete"); // unlike setting the value, this can be undone
  };
}

/** Drops the work for earlier input, and returns the input's length as the server counts it. */
function begin() {
  clearTimeout(timer);
  pending?.abort();
  pending = new AbortController();
  showWaiting();
  const length = [...$("input").value].length;
  $("count").textContent = length ? counted(length, "character") : "";
  $("clear").hidden = !length;
  return length;
}

export async function translate() {
  if (!settings) return;
  const length = begin();
  const { signal } = pending;
  let translation = null;
  let problem = [];
  try {
    translation = await request($("input").value, length, signal);
  } catch (error) {
    if (signal.aborted) return;
    const kind = error.needsKey ? "warning" : "error";
    problem = [notice(kind, error.message, error.passing && retryButton(translate))];
  }
  $("problem").replaceChildren(...problem);
  showResult(translation);
  showDetected(translation?.source);
}

async function request(text, length, signal) {
  if (!choice()) throw new Failure("No model can translate now. The Models view says why.");
  if (!text.trim()) return null;
  if (length > settings.max_characters) {
    const limit = number(settings.max_characters);
    throw new Failure(`The text has ${number(length)} characters, and the limit is ${limit}.`);
  }
  const fields = {
    text,
    ...choice(),
    format: $("html").checked ? "html" : "text",
    alternatives: length <= SHORT ? Math.min(ALTERNATIVES, settings.max_alternatives) : 0,
  };
  return (await post("translate", fields, signal)).translations[0];
}
