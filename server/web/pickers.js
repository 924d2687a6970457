// The choice of model and languages. It offers only what the server can translate.

import { $ } from "./dom.js";
import { find, markLanguage, named, nameOf, UNSTATED } from "./languages.js";
import { device } from "./storage.js";

export const NO_MODEL = "No model can translate now. The Models view says why.";

const AUTO = "auto";
const DETECT = "Detect language";

let offer = { pairs: [], languages: [] }; // the reply of /languages
let reach = new Map(); // each source of the chosen model, with its targets
let chosen = { model: "", source: "", target: "" };
let picked = device.get("choice"); // the last choice that the user made
let detected = null;

/** `reply` is that of /languages. The codes in `duplicates` are left out of the pickers. */
export function setOffer(reply, duplicates) {
  const latest = without(new Set(duplicates), reply);
  if (JSON.stringify(latest) === JSON.stringify(offer)) return; // a picker may be open
  offer = latest;
  const models = [...new Set(offer.pairs.flatMap((pair) => pair.models))];
  const unstated = offer.pairs.some(({ source, target }) => [source, target].includes(UNSTATED));
  const entries = models.map((name) => [name, name]);
  if (offer.languages.length) entries.unshift(["", "Automatic"]);
  // The user's own choice comes back when a model that was gone for a while does.
  const wanted = picked ?? (chosen.target ? chosen : {});
  $("model-choice").hidden = models.length < 2 && !unstated;
  const [before, language] = [JSON.stringify(chosen), detected];
  fill($("model"), entries, wanted.model);
  choose(wanted.source, wanted.target);
  if (JSON.stringify(chosen) === before) showDetected(language);
}

/** The fields of a request, or null if nothing is on offer. */
export function choice() {
  const stated = Object.entries(chosen).filter(([, value]) => value && value !== UNSTATED);
  return chosen.target ? Object.fromEntries(stated) : null;
}

/** The model that a request will use, where that is known before the server has answered. */
export function expectedModel() {
  if (chosen.model) return chosen.model;
  const fits = ({ source, target }) =>
    target === chosen.target && [source, AUTO].includes(chosen.source);
  const models = new Set(offer.pairs.filter(fits).map((pair) => pair.models[0]));
  return models.size === 1 ? [...models][0] : null;
}

export function showDetected(code) {
  detected = chosen.source === AUTO ? code : null;
  if (chosen.source === AUTO) {
    $("source").options[0].text = detected ? `${nameOf(detected)} (detected)` : DETECT;
  }
  const back = reverse();
  const unknown = chosen.source === AUTO && !detected;
  $("swap").disabled = !back;
  $("swap").title = back || unknown ? "Swap languages" : "No model translates the other way";
}

export function startPickers({ onChange, onSwap }) {
  const changed = (source, target) => {
    choose(source, target);
    device.set("choice", (picked = chosen));
    onChange();
  };
  $("model").onchange = () => changed(chosen.source, chosen.target);
  $("target").onchange = () => changed(chosen.source, $("target").value);
  $("source").onchange = () => {
    const source = $("source").value;
    changed(source, find(source, [chosen.target]) ? (detected ?? chosen.source) : chosen.target);
  };
  $("swap").onclick = () => {
    const back = reverse();
    onSwap();
    changed(back.source, back.target);
  };
}

/** Takes each language if the chosen model offers it, and else the likeliest one that it does. */
function choose(wantedSource, wantedTarget) {
  const model = $("model").value;
  reach = model ? reachOf(model) : new Map(offer.languages.map((l) => [l.code, l.targets]));
  const sources = [...reach.keys()];
  const detects = sources.length > 0 && !reach.has(UNSTATED);
  const detecting = detects && (wantedSource === AUTO || sources.length > 1);
  const source = find(wantedSource, sources) ?? (detecting ? AUTO : sources[0]);
  const targets = reach.get(source) ?? [...new Set([...reach.values()].flat())];
  const liked = [wantedTarget, ...navigator.languages.flatMap((tag) => [tag, tag.split("-")[0]])];
  const target = liked.map((code) => find(code, targets)).find(Boolean) ?? targets[0];

  chosen = { model, source, target };
  fill($("source"), [...(detects ? [[AUTO, DETECT]] : []), ...named(sources)], source);
  fill($("target"), named(targets), target);
  markLanguage($("input"), source === AUTO ? null : source);
  showDetected(null);
}

function without(codes, { pairs, languages }) {
  const kept = (code) => !codes.has(code);
  return {
    pairs: pairs.filter(({ source, target }) => kept(source) && kept(target)),
    languages: languages
      .filter(({ code }) => kept(code))
      .map(({ code, targets }) => ({ code, targets: targets.filter(kept) })),
  };
}

function reachOf(model) {
  const found = new Map();
  for (const { source, target, models } of offer.pairs) {
    if (!models.includes(model)) continue;
    if (!found.has(source)) found.set(source, []);
    found.get(source).push(target);
  }
  return found;
}

function reverse() {
  const source = find(chosen.target, [...reach.keys()]);
  const target = source && find(detected ?? chosen.source, reach.get(source));
  return target && target !== UNSTATED ? { source, target } : null;
}

function fill(select, entries, value) {
  select.replaceChildren(...entries.map(([code, name]) => new Option(name, code)));
  select.selectedIndex = Math.max(0, entries.findIndex(([code]) => code === value));
  select.disabled = !entries.length;
}
