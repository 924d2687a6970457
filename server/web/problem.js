// The message that says why the text is not translated. It stays until there is a new outcome.

import { $, notice } from "./dom.js";
import { currentOutage } from "./server.js";

let lasting = false; // its cause lies with the server, so another text would meet it too

/** `shown` is a notice, and `failure` is its cause if the request will be sent again. */
export function showProblem(shown, failure) {
  lasting = failure?.retry === "soon";
  $("problem").replaceChildren(shown);
}

export function clearProblem() {
  lasting = false;
  $("problem").replaceChildren();
}

/** For a request that is about to be sent: fades a message that may not hold for it. */
export function ageProblem() {
  if (lasting) return;
  const outage = currentOutage();
  if (outage) showProblem(notice("error", outage.message), outage);
  else if ($("problem").firstChild) $("problem").firstChild.inert = true;
}
