// The second view: each model, its stamp and its state.

import { get } from "./api.js";
import { $, counted, element, notice } from "./dom.js";
import { nameOf, UNSTATED } from "./languages.js";

const POLL = 2000; // milliseconds, while a model loads; each request counts against a key's rate
const LISTED = 6;

let timer;
let pending;

export async function refreshModels() {
  clearTimeout(timer);
  pending?.abort();
  if ($("models-view").hidden) return;
  const { signal } = (pending = new AbortController());
  try {
    const { runtime, models } = await get("models", signal);
    const ready = models.filter((model) => model.status === "ready").length;
    const summary = `${ready} of ${counted(models.length, "model")} ready, on CTranslate2\u00a0${runtime}`;
    show(summary, models.map(card));
    if (models.some((model) => model.status === "loading")) timer = setTimeout(refreshModels, POLL);
  } catch (error) {
    if (!signal.aborted) show("", [], notice(error.needsKey ? "warning" : "error", error.message));
  }
}

function show(summary, cards, ...problem) {
  $("models-summary").textContent = summary;
  $("model-list").replaceChildren(...cards);
  $("models-problem").replaceChildren(...problem);
}

function card(model) {
  const broken = ["refused", "failed"].includes(model.status);
  const stamp = facts("Stamp", {
    Converter: model.converter,
    Version: model.converter_version,
    "Required CUDA": model.required_cuda,
    Quantization: model.quantization,
  });
  const serving = facts("Serving", {
    Device: model.device,
    "Compute type": model.compute_type,
    Replicas: model.replicas && `${model.replicas}, with ${counted(model.threads, "thread")} each`,
    "Beam size": !broken && model.beam_size,
    "Why no GPU": !broken && model.reason,
  });
  return element(
    "article",
    { className: "card model", ariaLabel: model.name },
    element(
      "header",
      { className: "row" },
      element("h2", {}, model.name),
      element("span", { className: `status ${model.status}` }, model.status),
    ),
    ...model.languages.map((group) => element("p", { className: "detail" }, directions(group))),
    broken && notice("error", model.reason),
    ...model.warnings.map((warning) => notice("warning", warning)),
    (stamp || serving) && element("div", { className: "facts" }, stamp, serving),
  );
}

function facts(title, values) {
  const rows = Object.entries(values)
    .filter(([, value]) => value)
    .flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, String(value))]);
  if (!rows.length) return null;
  return element("div", {}, element("h3", {}, title), element("dl", {}, ...rows));
}

function directions({ sources, targets }) {
  if ([...sources, ...targets].every((code) => code === UNSTATED)) return "States no languages";
  return `From ${some(sources)} into ${some(targets)}`;
}

function some(codes) {
  if (codes.length > LISTED) return `${codes.length} languages`;
  const names = codes.map((code) => (code === UNSTATED ? "an unstated language" : nameOf(code)));
  return new Intl.ListFormat("en-GB").format(names);
}
