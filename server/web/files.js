// Files, dropped or chosen, go through LibreTranslate's route and come back as downloads.

import { Failure, getFile, upload } from "./api.js";
import { $, element, notice, number, retryButton } from "./dom.js";
import { askForKey, key } from "./key.js";
import { nameOf } from "./languages.js";
import { choice } from "./pickers.js";

let settings;
let suffixes = [];
let queue = Promise.resolve(); // one file at a time, so that many do not overload the server

export function startFiles(serverSettings, formats) {
  settings = serverSettings;
  suffixes = formats;
  $("file").accept = suffixes.join(",");
  $("choose-file").hidden = !suffixes.length;
  $("choose-file").title = `Or drop it on the page: ${suffixes.join(" ")}`;
  $("drop-hint").textContent = `Drop to translate\n${suffixes.join(" ")}`;
  $("choose-file").onclick = () => $("file").click();
  $("file").onchange = () => {
    [...$("file").files].forEach(add);
    $("file").value = ""; // so that the same file can be chosen again
  };

  // Dragged text is left to the browser, which puts it into the text field.
  const withFiles = (handle) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    handle(event);
  };
  let depth = 0; // each element that the pointer crosses reports an entry and an exit
  const hover = (now) => ($("drop-hint").hidden = !(depth = Math.max(now, 0)));
  document.ondragenter = withFiles(() => hover(depth + 1));
  document.ondragleave = withFiles(() => hover(depth - 1));
  document.ondragover = withFiles(() => {});
  document.ondrop = withFiles((event) => {
    hover(0);
    if ($("translate-view").hidden) location.hash = "translate";
    [...event.dataTransfer.files].forEach(add);
  });
}

function add(file) {
  const row = element("li", { className: "card" });
  $("files").prepend(row);
  enqueue(file, row);
  row.scrollIntoView({ block: "nearest" });
}

function enqueue(file, row) {
  const languages = choice();
  const show = (state, action, ...notices) => {
    const name = element("div", {}, element("bdi", { translate: false }, file.name));
    name.append(element("p", { className: "detail" }, state));
    row.replaceChildren(element("div", { className: "row" }, name, action), ...notices);
  };
  const into = languages?.target ? ` into ${nameOf(languages.target)}` : "";
  show(`Translating${into}…`);
  queue = queue.then(async () => {
    try {
      const { translatedFileUrl, warnings = [] } = await send(file, languages);
      const notices = warnings.map(({ message }) => notice("warning", message));
      show(`Translated${into}`, await download(translatedFileUrl), ...notices);
    } catch (error) {
      const again = (error.passing || error.needsKey) && retryButton(() => enqueue(file, row));
      show("Not translated", null, notice("error", error.message, again));
    }
  });
}

function send(file, languages) {
  if (!languages) throw new Failure("No model can translate now. The Models view says why.");
  if (!suffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix))) {
    throw new Failure(`This kind of file cannot be translated. Expected ${suffixes.join(", ")}.`);
  }
  // A browser that is refused in the middle of an upload may report only a broken connection.
  if (file.size > settings.max_document_bytes) {
    const limit = number(settings.max_document_bytes);
    throw new Failure(`The file has ${number(file.size)} bytes, and the limit is ${limit}.`);
  }
  if (settings.key_required && !key) {
    askForKey();
    throw new Failure("Enter an API key above.", { needsKey: true });
  }
  return upload("libre/translate_file", { ...languages, file });
}

/** Fetches the file now, because the server's copy expires and the page may stay open. */
async function download(url) {
  // The server wrote the address that it knows itself by, which a proxy may have changed.
  const last = url.split("/").at(-1);
  const content = await getFile(`libre/download_file/${last}`);
  const name = decodeURIComponent(last.slice(last.indexOf(".") + 1));
  // With this type, an HTML file is saved and never shown as a page of our origin.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  const link = { className: "button primary", href, download: name, ariaLabel: `Download ${name}` };
  return element("a", link, "Download");
}
