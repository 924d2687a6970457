// Sends a failed request again: after a pause, at the user's request, or once its cause has gone.

import { button, element, notice } from "./dom.js";

const FIRST_PAUSE = 2; // seconds; it doubles with each failure in a row
const LONGEST_PAUSE = 15;

const waiting = new Set();

/** Ends every pause, because something has changed that may let the requests succeed. */
export function retryNow() {
  for (const resume of waiting) resume();
}

/**
 * The result of `work`, which is run until it succeeds. `show` gets each failure's notice, and
 * the failure. This throws if `signal` aborts, or if a failure is not worth another try.
 */
export async function keepTrying(work, signal, show) {
  for (let failures = 0; ; failures++) {
    try {
      return await work();
    } catch (error) {
      signal?.throwIfAborted();
      if ((error.retry ?? "never") === "never") throw error;
      await pause(error, Math.min(FIRST_PAUSE * 2 ** failures, LONGEST_PAUSE), signal, show);
      signal?.throwIfAborted();
    }
  }
}

async function pause(failure, usualSeconds, signal, show) {
  let resume;
  const resumed = new Promise((resolve) => (resume = resolve));
  // A screen reader would read the whole notice again at every second.
  const countdown = element("span", { ariaHidden: "true" });
  const again = button("Try again", resume);
  const kind = failure.code === "rate_limited" ? "warning" : "error"; // waiting is no fault
  const shown =
    failure.retry === "with a key"
      ? notice("warning", failure.message)
      : notice(kind, failure.message, again);
  shown.firstChild.append(countdown);
  show(shown, failure);

  let timer;
  if (failure.retry === "soon") {
    const end = Date.now() + 1000 * (failure.wait ?? usualSeconds);
    const tick = () => {
      const left = Math.ceil((end - Date.now()) / 1000);
      countdown.textContent = ` Trying again in ${left}\u00a0s.`;
      if (left <= 0) resume();
    };
    timer = setInterval(tick, 250);
    tick();
  }
  waiting.add(resume);
  signal?.addEventListener("abort", resume);
  await resumed;
  clearInterval(timer);
  waiting.delete(resume);
  signal?.removeEventListener("abort", resume);
  countdown.textContent = " Trying again…";
  again.disabled = true;
}
