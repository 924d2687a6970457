// Shows the texts of both panes with their doubtful sentences marked.
// A text field cannot style a part of its text, so its marks are on a copy that lies behind it.

import { $, element } from "./dom.js";
import { isGrave } from "./doubts.js";

let current = null; // the number of the sentence that a warning has led to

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

/** Brings a sentence into sight in both panes, outlines it, and selects it in the field. */
export function goTo({ number, inSource: [start, end] }) {
  setCurrent(number);
  const [original, translated] = ["input-marks", "output"].map((id) =>
    $(id).querySelector(".current"),
  );
  // On a touch screen the field's focus would open a keyboard, which covers the translation.
  const isTouch = matchMedia("(pointer: coarse)").matches;
  (isTouch ? (translated ?? $("output")) : $("input")).focus({ preventScroll: true });
  $("input").setSelectionRange(start, end);
  followField();
  centre($("input"), original);
  if (translated) centre($("output"), translated);
  $("panes").scrollIntoView({ block: "nearest" });
}

export const leaveSentence = () => setCurrent(null);

function setCurrent(number) {
  current = number;
  $("panes").classList.toggle("comparing", number !== null);
  for (const node of $("panes").querySelectorAll("mark")) {
    node.classList.toggle("current", Number(node.dataset.number) === number);
  }
}

/** Of a sentence that is higher than its pane, this shows the start. */
function centre(pane, node) {
  const [outer, inner] = [pane.getBoundingClientRect(), node.getBoundingClientRect()];
  pane.scrollTop += inner.top - outer.top - Math.max(outer.height - inner.height, 0) / 2;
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
  const node = element("mark", { title, tabIndex: -1 }, sentence);
  node.classList.toggle("grave", warnings.some(isGrave));
  node.classList.toggle("current", number === current);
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
