// The warnings of a text or a file, each with its place.

import { button, counted, element, notice } from "./dom.js";
import { isGrave } from "./doubts.js";

const SHOWN = 4; // the others are folded away

/**
 * Each warning has a `code` and a `message`, and may have a `place` and a function `goTo` that
 * shows it. One that sums up the warnings that the server did not list has their `count`.
 */
export function warningNotices(inOrder) {
  const warnings = inOrder.toSorted((a, b) => isGrave(b) - isGrave(a)); // those stay in sight
  const notices = warnings.map(warningNotice);
  if (notices.length <= SHOWN) return notices;
  const rest = notices.splice(SHOWN);
  const folded = warnings.slice(SHOWN).reduce((sum, { count = 1 }) => sum + count, 0);
  const summary = element("summary", {}, counted(folded, "more warning"));
  return [...notices, element("details", { className: "more-warnings" }, summary, ...rest)];
}

function warningNotice({ code, message, place, goTo }) {
  const shown = notice("warning", message);
  shown.classList.toggle("grave", isGrave({ code }));
  if (place) {
    const label = goTo ? button(`${place}:`, goTo) : element("span", {}, `${place}:`);
    label.className = "place";
    shown.firstChild.prepend(label, " ");
  }
  return shown;
}
