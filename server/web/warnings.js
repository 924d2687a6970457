// The warnings of a text or a file, each with its place.

import { button, counted, element, notice } from "./dom.js";

const SHOWN = 4; // the others are folded away

/** Each warning has a `message`, and may have a `place` and a function `goTo` that shows it. */
export function warningNotices(warnings) {
  const distinct = new Map(warnings.map((each) => [`${each.place} ${each.message}`, each]));
  const notices = [...distinct.values()].map(warningNotice);
  if (notices.length <= SHOWN) return notices;
  const rest = notices.splice(SHOWN);
  const summary = element("summary", {}, counted(rest.length, "more warning"));
  return [...notices, element("details", { className: "more-warnings" }, summary, ...rest)];
}

function warningNotice({ message, place, goTo }) {
  const shown = notice("warning", message);
  if (place) {
    const label = goTo ? button(`${place}:`, goTo) : element("span", {}, `${place}:`);
    label.className = "place";
    shown.firstChild.prepend(label, " ");
  }
  return shown;
}
