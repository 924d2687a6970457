// One file's translation, from its upload to its download, and the row that shows it.

import { Failure, get, getFile, remove } from "./api.js";
import { button, element, notice, percent } from "./dom.js";
import { nameOf } from "./languages.js";
import { keepTrying } from "./retry.js";
import { warningNotices } from "./warnings.js";

// Milliseconds between requests for a job's status. Each counts against a key's rate.
const FIRST_PAUSE = 250;
const LONGEST_PAUSE = 2000;
const WHOLE_FILE = "the file"; // the location of a warning that has no narrower one

let following = 0; // jobs that are asking for their status

/**
 * `record` is all that is needed to show the job again after a reload: the file's `name`, the
 * `target` language, the `id` once the server has the file, and the `problem` that ended the job.
 */
export class FileJob {
  #abort = new AbortController();
  #onChange;
  #download = null;
  #state = element("p", { className: "detail" });
  #progress = element("progress", { ariaLabel: "Progress of the file", value: 0 });
  #notices = element("div");
  #close;

  constructor(record, { onChange, onRemove }) {
    this.record = record;
    this.#onChange = onChange;
    this.#close = button("Cancel", () => {
      this.#discard();
      onRemove();
    });
    const name = element("bdi", { translate: false }, record.name);
    const label = element("div", {}, name, this.#state);
    const actions = element("div", { className: "actions" }, this.#close);
    const top = element("div", { className: "row" }, label, actions);
    this.row = element("li", { className: "card" }, top, this.#progress, this.#notices);
  }

  /** `send` uploads the file. A job that is shown again after a reload has none. */
  async run(send) {
    try {
      if (this.record.problem) throw new Failure(this.record.problem);
      const status = await this.#follow(await this.#start(send));
      // The server's copy expires, and the page may stay open, so the file is fetched now.
      const file = await this.#persist((signal) => getFile(`${this.#path}/result`, signal));
      this.#showResult(file, status.warnings);
    } catch (error) {
      if (this.#abort.signal.aborted) return;
      this.record.problem = error.message;
      this.#onChange();
      this.#showEnd("Not translated", notice("error", error.message));
    }
  }

  get #path() {
    return `documents/${this.record.id}`;
  }

  get #into() {
    return this.record.target ? ` into ${nameOf(this.record.target)}` : "";
  }

  async #start(send) {
    if (this.record.id) return this.#status();
    if (!send) throw new Failure("The page was left before the file was sent. Choose it again.");
    this.#showProgress("Sending…", 0);
    const status = await this.#persist(send);
    this.record.id = status.id;
    this.#onChange();
    return status;
  }

  async #follow(status) {
    following++;
    try {
      for (let pause = FIRST_PAUSE; status.status !== "done"; pause *= 2) {
        if (status.error) throw new Failure(status.error.message);
        const working = `Translating${this.#into}… ${percent(status.progress)}`;
        const state = status.status === "queued" ? "Waiting for its turn…" : working;
        this.#showProgress(state, status.progress);
        pause = Math.min(pause, LONGEST_PAUSE * following);
        await new Promise((resume) => setTimeout(resume, pause));
        status = await this.#status();
      }
      return status;
    } finally {
      following--;
    }
  }

  #status() {
    return this.#persist((signal) => get(this.#path, signal));
  }

  async #persist(request) {
    const { signal } = this.#abort;
    const show = (...problem) => this.#notices.replaceChildren(...problem);
    const result = await keepTrying(() => request(signal), signal, show);
    show();
    return result;
  }

  /** Stops the work, and has the server forget the file. */
  #discard() {
    this.#abort.abort();
    this.row.remove();
    if (this.#download) URL.revokeObjectURL(this.#download.href);
    // The only lasting failure is that the server has already forgotten it.
    if (this.record.id) keepTrying(() => remove(this.#path), null, () => {}).catch(() => {});
  }

  #showProgress(state, share) {
    this.#state.ariaLive = "off"; // a screen reader would read out every step
    this.#state.textContent = state;
    this.#progress.value = share;
  }

  #showResult({ name, content }, warnings) {
    // With this type, an HTML file is saved and never shown as a page of our origin.
    const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    const link = { className: "button primary", href, download: name };
    this.#download = element("a", { ...link, ariaLabel: `Download ${name}` }, "Download");
    this.#close.before(this.#download);
    const placed = warnings.map(({ location, ...warning }) => ({
      ...warning,
      place: location !== WHOLE_FILE && location,
    }));
    this.#showEnd(`Translated${this.#into}`, ...warningNotices(placed));
  }

  #showEnd(state, ...notices) {
    this.#state.ariaLive = "polite";
    this.#state.textContent = state;
    this.#progress.hidden = true;
    this.#close.textContent = "Remove";
    this.#notices.replaceChildren(...notices);
  }
}
