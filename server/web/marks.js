// Shows the texts of both panes with their doubtful sentences marked.
// A text field cannot style a part of its text, so its marks are on a copy that lies behind it.

import { $, element } from "./dom.js";
import { isGrave } from "./doubts.js";

/** Keeps the copy scrolled as far as the field is. */
export function startMarks() {
  $("input").onscroll = followField;
  new ResizeObserver(followField).observe($("input"));
}

function followField() {
  $("input-marks").scrollTop = $("input").scrollTop;
}

export function markSource(doubts) {
  showMarked($("input-marks"), doubts.length ? $("input").value : "", doubts, "inSource");
  if (doubts.length) followField();
}

export function markTranslation(text, doubts) {
  showMarked($("output"), text, doubts, "inTranslation");
}

/** Scrolls both panes to a sentence, and selects it in the field. */
export function goTo({ number, inSource: [start, end] }) {
  $("output").querySelector(`[data-number="${number}"]`)?.scrollIntoView({ block: "nearest" });
  // A browser scrolls to the caret when the field takes the focus, but not to a selection.
  $("input").setSelectionRange(start, start);
  $("input").focus();
  $("input").setSelectionRange(start, end);
}

/** `side` names the range of a doubt that lies in `text`. */
function showMarked(pane, text, doubts, side) {
  const parts = [];
  let done = 0;
  for (const doubt of doubts.filter((each) => each[side])) {
    const [start, end] = doubt[side];
    parts.push(new Text(text.slice(done, start)), mark(text.slice(start, end), doubt));
    done = end;
  }
  parts.push(new Text(text.slice(done)));
  update(pane, parts.filter((part) => part.textContent));
}

function mark(sentence, { number, warnings }) {
  const title = warnings.map(({ message }) => message).join("\n");
  const node = element("mark", { title }, sentence);
  node.classList.toggle("grave", warnings.some(isGrave));
  node.dataset.number = number;
  return node;
}

/** Changes only what differs, so that a selection outlasts the next piece of a stream. */
function update(pane, parts) {
  const shown = [...pane.childNodes];
  parts.forEach((part, index) => {
    const old = shown[index];
    const hasGrown = old instanceof Text && part instanceof Text && part.data.startsWith(old.data);
    if (!old) pane.append(part);
    else if (hasGrown) old.appendData(part.data.slice(old.length));
    else if (!old.isEqualNode(part)) old.replaceWith(part);
  });
  for (const old of shown.slice(parts.length)) old.remove();
}
