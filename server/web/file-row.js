// The row that shows one file: its state, its progress, its messages and its buttons.

import { $, button, element, isTyping } from "./dom.js";
import { warningNotices } from "./warnings.js";

const WHOLE_FILE = "the file"; // the location of a warning that has no narrower one

export class FileRow {
  #download = null;
  #state = element("p", { className: "detail", tabIndex: -1 });
  #progress = element("progress", { ariaLabel: "Progress of the file", value: 0 });
  #problem = element("div");
  #findings = element("div");
  #close;

  constructor(name, onClose) {
    this.#close = button("Cancel", onClose);
    const label = element("div", {}, element("bdi", { translate: false }, name), this.#state);
    const actions = element("div", { className: "actions" }, this.#close);
    const top = element("div", { className: "row" }, label, actions);
    const parts = [top, this.#progress, this.#problem, this.#findings];
    this.node = element("li", { className: "card" }, ...parts);
  }

  showProgress(state, share) {
    this.#showState(state, "off"); // a screen reader would read out every step
    this.#progress.hidden = false;
    this.#progress.value = share;
    this.#close.textContent = "Cancel";
    if (this.#findings.contains(document.activeElement)) this.#state.focus();
    this.#findings.replaceChildren();
  }

  /** Shows why a request has to be sent again, or with no argument that it went through. */
  showProblem(notice) {
    this.#problem.replaceChildren(notice ?? "");
    if (notice) this.#reveal();
  }

  showResult(state, { name, content }, warnings) {
    // With this type, an HTML file is saved and never shown as a page of our origin.
    const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    const link = { className: "button primary", href, download: name };
    this.#download = element("a", { ...link, ariaLabel: `Download ${name}` }, "Download");
    this.#close.before(this.#download);
    const placed = warnings.map(({ location, ...warning }) => ({
      ...warning,
      place: location !== WHOLE_FILE && location,
    }));
    this.showEnd(state, ...warningNotices(placed));
  }

  showEnd(state, ...findings) {
    this.#showState(state, "polite");
    this.#progress.hidden = true;
    this.#close.textContent = "Remove";
    this.showProblem();
    this.#findings.replaceChildren(...findings);
    this.#reveal();
  }

  /** The row keeps its height, so that no other comes under the pointer. */
  showRemoving() {
    this.node.style.minHeight = `${this.node.offsetHeight}px`;
    this.#showState("Removing…", "polite");
    this.#findings.inert = true;
  }

  showNotRemoved(notice) {
    this.#showState("Not removed from the server", "polite");
    this.showProblem(notice);
  }

  remove() {
    const hadFocus = this.node.contains(document.activeElement);
    this.node.remove();
    if (hadFocus) $("choose-file").focus({ preventScroll: true });
    if (this.#download) URL.revokeObjectURL(this.#download.href);
  }

  #showState(state, ariaLive) {
    Object.assign(this.#state, { ariaLive, textContent: state });
  }

  /** An error may make a row grow past the edge of the window. One who is typing is left alone. */
  #reveal() {
    const { top, bottom } = this.node.getBoundingClientRect();
    const isCutOff = top < innerHeight && bottom > innerHeight;
    if (isCutOff && !isTyping() && this.node.querySelector(".error")) {
      this.node.scrollIntoView({ block: "nearest" });
    }
  }
}
