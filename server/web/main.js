// Starts the page, and switches between its views.

import { get } from "./api.js";
import { $ } from "./dom.js";
import { setFormats, startFiles } from "./files.js";
import { setKeyRequired, startKeyForm } from "./key-form.js";
import { currentKey } from "./key.js";
import { refreshModels } from "./models.js";
import { setOffer } from "./pickers.js";
import { retryNow } from "./retry.js";
import { checkServer, watchServer } from "./server.js";
import { setSettings, startTranslator, translate } from "./translator.js";

function serverChanged({ settings, offer, files }) {
  setKeyRequired(settings.key_required);
  setOffer(offer, settings.duplicate_codes);
  setFormats(files, settings.key_required);
  setSettings(settings);
  refreshModels();
  retryNow();
}

function keyChanged() {
  // Tries the key at once, so that a wrong one is not first noticed in the middle of a sentence.
  const idle = !$("input").value.trim() && $("models-view").hidden;
  if (currentKey() && idle) get("models").catch(() => {});
  translate();
  refreshModels();
  retryNow();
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

startKeyForm(keyChanged);
startTranslator();
startFiles();
$("refresh").onclick = () => {
  refreshModels();
  checkServer({ force: true });
};
addEventListener("hashchange", showView);
showView();
watchServer(serverChanged);
