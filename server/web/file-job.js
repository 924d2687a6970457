// One file's translation, from its upload to its download or removal.

import { Failure, get, getFile, remove } from "./api.js";
import { notice, percent } from "./dom.js";
import { encodingForm, needsEncoding, withAdvice } from "./encodings.js";
import { FileRow } from "./file-row.js";
import { currentKey } from "./key.js";
import { nameOf } from "./languages.js";
import { keepTrying } from "./retry.js";

// Milliseconds between requests for a job's status. Each counts against a key's rate, so the pause
// grows, and grows faster the more jobs there are.
const FIRST_PAUSE = 200;
const LONGEST_PAUSE = 2000;
// A removed row stays this long, or a double tap would also hit the row that takes its place.
const LINGER = 600;

let following = 0; // jobs that are asking for their status

const sleep = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
const isGone = (error) => error.code === "unknown_document";

/**
 * `record` is all that is needed to show the job again after a reload: the file's `name`, the
 * `target` language, the `id` once the server has the file, and the `problem` that ended the job.
 *
 * `source` has the `file`, and a function that can `send` it with more fields. A job that is shown
 * again after a reload has none.
 */
export class FileJob {
  #abort = new AbortController();
  #source;
  #onChange;
  #onRemove;
  #removing = false;

  constructor(record, source, { onChange, onRemove }) {
    this.record = record;
    this.row = new FileRow(record.name, () => this.#remove());
    [this.#source, this.#onChange, this.#onRemove] = [source, onChange, onRemove];
  }

  async run(encoding) {
    try {
      if (this.record.problem) throw new Failure(this.record.problem);
      const status = await this.#follow(await this.#start(encoding));
      // The server's copy expires, and the page may stay open, so the file is fetched now.
      const file = await this.#persist((signal) => getFile(`${this.#path}/result`, signal));
      this.row.showResult(`Translated${this.#into}`, file, status.warnings);
    } catch (error) {
      if (this.#abort.signal.aborted) return;
      if (isGone(error)) this.#showExpired();
      else this.#fail(error.message, encoding);
    }
  }

  get #path() {
    return `documents/${this.record.id}`;
  }

  get #into() {
    return this.record.target ? ` into ${nameOf(this.record.target)}` : "";
  }

  async #start(encoding) {
    if (this.record.id) {
      this.row.showProgress("Asking the server…", 0);
      return this.#status();
    }
    if (!this.#source) {
      throw new Failure("The page was left before the file was sent. Choose it again.");
    }
    this.row.showProgress("Sending…", 0);
    const status = await this.#persist((signal) => this.#source.send({ encoding }, signal));
    this.record.id = status.id;
    this.#onChange();
    return status;
  }

  async #follow(status) {
    following++;
    try {
      for (let pause = FIRST_PAUSE; status.status !== "done"; ) {
        if (status.error) throw new Failure(status.error.message);
        this.row.showProgress(this.#describe(status), status.progress);
        await sleep(pause);
        const wasQueued = status.status === "queued";
        status = await this.#status();
        if (wasQueued && status.status !== "queued") pause = FIRST_PAUSE;
        else pause = Math.min(pause * (1 + following / 4), LONGEST_PAUSE * following);
      }
      return status;
    } finally {
      following--;
    }
  }

  #describe({ status, progress, waiting }) {
    if (status !== "queued") return `Translating${this.#into}… ${percent(progress)}`;
    const done = progress > 0 ? `${percent(progress)} done. ` : "";
    return done + (waiting?.message ?? "Waiting for its turn…");
  }

  #status() {
    return this.#persist((signal) => get(this.#path, signal));
  }

  async #persist(request) {
    const { signal } = this.#abort;
    const show = (problem) => this.row.showProblem(problem);
    const result = await keepTrying(() => request(signal), signal, show);
    show();
    return result;
  }

  /** This is not stored, since the server gives the same answer for another key's file. */
  #showExpired() {
    const other = currentKey() ? ", or it was sent with another key" : "";
    const message = `The server no longer has this file${other}. Add it again to translate it.`;
    this.row.showEnd("Expired", notice("warning", message));
  }

  #fail(message, tried) {
    this.record.problem = message;
    this.#onChange();
    const findings = [notice("error", withAdvice(message, Boolean(this.#source)))];
    if (this.#source && needsEncoding(message)) {
      findings.push(encodingForm(this.#source.file, tried, (chosen) => this.#sendAgain(chosen)));
    }
    this.row.showEnd("Not translated", ...findings);
  }

  #sendAgain(encoding) {
    // The server holds only the failed job's message, and that expires if this request is lost.
    if (this.record.id) remove(this.#path).catch(() => {});
    this.record.id = this.record.problem = undefined;
    this.#onChange();
    this.run(encoding);
  }

  /** Stops the work. The row goes only once the server has forgotten the file. */
  async #remove() {
    if (this.#removing) return;
    this.#removing = true;
    this.#abort.abort();
    this.row.showRemoving();
    const lingered = sleep(LINGER);
    const show = (problem) => this.row.showNotRemoved(problem);
    try {
      if (this.record.id) await keepTrying(() => remove(this.#path), null, show);
    } catch (error) {
      if (!isGone(error)) {
        this.#removing = false;
        return show(notice("error", error.message));
      }
    }
    this.#onRemove();
    await lingered;
    this.row.remove();
  }
}
