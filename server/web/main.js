// Starts the page, and switches between its views.

import { isAccepted } from "./api.js";
import { $ } from "./dom.js";
import { setFormats, startFiles } from "./files.js";
import { setKeyRequired, startKeyForm } from "./key-form.js";
import { refreshModels } from "./models.js";
import { setOffer } from "./pickers.js";
import { clearProblem, showProblem } from "./problem.js";
import { retryNow } from "./retry.js";
import { checkServer, currentOutage, watchServer } from "./server.js";
import { setSettings, showServerState, startTranslator, translate } from "./translator.js";

function serverChanged({ settings, offer, files }) {
  setKeyRequired(settings.key_required);
  setOffer(offer, settings.duplicate_codes);
  setFormats(files, settings.key_required);
  setSettings(settings);
  refreshModels();
  retryNow();
}

function outageChanged() {
  showServerState();
  refreshModels();
  if (!currentOutage()) retryNow();
}

function keyChanged() {
  clearProblem();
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

startKeyForm({ isAccepted, onChange: keyChanged });
startTranslator();
startFiles();
$("refresh").onclick = () => {
  refreshModels();
  checkServer({ force: true });
};
addEventListener("hashchange", showView);
showView();
watchServer({ onChange: serverChanged, onOutage: outageChanged, onProblem: showProblem });
