// Starts the page, and switches between its views.

import { get } from "./api.js";
import { $, notice, retryButton } from "./dom.js";
import { startFiles } from "./files.js";
import { askForKey, key, startKeyForm } from "./key.js";
import { refreshModels } from "./models.js";
import { setOffer } from "./pickers.js";
import { startTranslator, translate } from "./translator.js";

/** A reload of the server's config can change all of this. */
async function connect() {
  try {
    const paths = ["page/settings", "languages", "libre/frontend/settings"];
    const [settings, offer, libre] = await Promise.all(paths.map((path) => get(path)));
    setOffer(offer);
    startTranslator(settings);
    startFiles(settings, libre.supportedFilesFormat);
    if (settings.key_required && !key) askForKey();
    translate(); // what was typed meanwhile, or kept by the browser
  } catch (error) {
    $("problem").replaceChildren(notice("error", error.message, retryButton(connect)));
  }
}

function showView() {
  const view = location.hash === "#models" ? "models" : "translate";
  for (const link of document.querySelectorAll("nav a[href^='#']")) {
    const name = link.hash.slice(1);
    link.ariaCurrent = name === view ? "page" : null;
    $(`${name}-view`).hidden = name !== view;
  }
  document.title = view === "models" ? "Models · ct2serve" : "ct2serve";
  refreshModels();
}

startKeyForm(() => {
  // Tries the key at once, so that a wrong one is not first noticed in the middle of a sentence.
  if (key && !$("input").value.trim() && $("models-view").hidden) get("models").catch(() => {});
  translate();
  refreshModels();
});
$("refresh").onclick = () => {
  refreshModels();
  connect();
};
addEventListener("hashchange", showView);
showView();
connect();
