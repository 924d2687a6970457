// The second view: each model and the checker, with its stamp and its state.

import { get } from "./api.js";
import { $, counted, element, notice } from "./dom.js";
import { nameOf, UNSTATED } from "./languages.js";
import { keepTrying } from "./retry.js";
import { currentOutage } from "./server.js";

const LISTED = 6; // a model with more languages shows only their number

let pending;

export async function refreshModels() {
  pending?.abort();
  if ($("models-view").hidden) return;
  const { signal } = (pending = new AbortController());
  if (currentOutage()) showProblem(notice("error", currentOutage().message));
  try {
    const reply = await keepTrying(() => get("models", signal), signal, showProblem);
    const cards = reply.models.map((model) => card(model, model.languages.map(directions)));
    if (reply.checker) cards.push(card(reply.checker, [purpose(reply.checker)]));
    show(summary(reply), cards);
  } catch (error) {
    if (!signal.aborted) showProblem(notice("error", error.message));
  }
}

/** The cards stay, marked as stale, unless they may be seen only with a key. */
function showProblem(problem, failure) {
  const cards = failure?.retry === "with a key" ? [] : [...$("model-list").children];
  for (const each of cards) {
    each.classList.add("stale");
    Object.assign(each.querySelector(".status"), { className: "status", textContent: "unknown" });
  }
  show(cards.length ? "Out of date. This is what the server last reported." : "", cards, problem);
}

const isBroken = (model) => ["refused", "failed"].includes(model.status);

/** A model that is not in memory counts as available, because a request loads it. */
function summary({ models, checker, runtime }) {
  const available = models.filter((model) => !isBroken(model)).length;
  const total = counted(models.length, "model");
  const ofModels = `${available} of ${total} available, on CTranslate2\u00a0${runtime}`;
  if (!checker) return ofModels;
  return `${ofModels}. The checker is ${isBroken(checker) ? "not available" : "available"}.`;
}

function show(heading, cards, ...problem) {
  $("models-summary").textContent = heading;
  $("model-list").replaceChildren(...cards);
  $("models-problem").replaceChildren(...problem);
}

/** `details` are the lines under its name. */
function card(model, details) {
  const broken = isBroken(model);
  const unloaded = model.status === "unloaded";
  const state = unloaded ? "on demand" : model.status;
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
      element("span", { className: `status ${model.status}` }, state),
      unloaded && element("span", { className: "detail" }, "It loads at its first request."),
    ),
    ...details.map((line) => element("p", { className: "detail" }, line)),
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

function purpose(checker) {
  if (isBroken(checker)) return "Translation goes on, but its meaning is not checked";
  const known = checker.languages.flatMap(({ sources }) => sources);
  return `Checks the meaning of translations${known.length ? ` in ${some(known)}` : ""}`;
}

function some(codes) {
  if (codes.length > LISTED) return `${codes.length} languages`;
  const names = codes.map((code) => (code === UNSTATED ? "an unstated language" : nameOf(code)));
  return new Intl.ListFormat("en-GB").format(names);
}
