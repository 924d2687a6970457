// Files, dropped or chosen. Their list is kept for this tab, so it outlasts a visit to another page.

import { Failure, keyNeeded, upload } from "./api.js";
import { $, element, number } from "./dom.js";
import { FileJob } from "./file-job.js";
import { currentKey } from "./key.js";
import { choice, NO_MODEL } from "./pickers.js";
import { tab } from "./storage.js";

const jobs = new Set();
let accepted = null; // what the server takes: { suffixes, maxBytes, keyRequired }
let uploads = Promise.resolve(); // one at a time, so that many files do not overload the server

/** Takes the reply of /formats. The page cannot name a dataset's fields, so it offers none. */
export function setFormats({ formats: all, max_bytes }, keyRequired) {
  const formats = all.filter((format) => !format.takes_fields);
  const suffixes = formats.map((format) => format.extension);
  accepted = { suffixes, maxBytes: max_bytes, keyRequired };
  $("file").accept = suffixes.join(",");
  $("choose-file").hidden = $("formats").hidden = !suffixes.length;
  $("drop-hint").textContent = `Drop to translate\n${suffixes.join(" ")}`;
  const rows = [...new Set(formats.map(({ name }) => name))].flatMap((name) => {
    const own = formats.filter((format) => format.name === name).map((format) => format.extension);
    return [element("dt", {}, name), element("dd", {}, own.join(" "))];
  });
  $("format-list").replaceChildren(...rows);
  $("file-limit").textContent = `A file may have up to ${number(max_bytes)} bytes.`;
}

export function startFiles() {
  // All are listed before any runs, because a job that changes saves the whole list.
  for (const job of (tab.get("files") ?? []).map((record) => list(record))) job.run();
  $("choose-file").onclick = () => $("file").click();
  $("file").onchange = () => {
    [...$("file").files].forEach(add);
    $("file").value = ""; // so that the same file can be chosen again
  };
  acceptDrops();
}

function acceptDrops() {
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
  const languages = choice();
  const source = { file, send: (fields, signal) => send(file, languages, fields, signal) };
  const job = list({ name: file.name, target: languages?.target }, source);
  job.run();
  save();
  job.row.node.scrollIntoView({ block: "nearest" });
}

function list(record, source) {
  const job = new FileJob(record, source, {
    onChange: save,
    onRemove: () => {
      jobs.delete(job);
      save();
    },
  });
  jobs.add(job);
  $("files").prepend(job.row.node);
  return job;
}

function save() {
  const records = [...jobs].map((job) => job.record);
  tab.set("files", records);
  // To leave the page would lose a file that the server does not have yet.
  const wouldLose = records.some(({ id, problem }) => !id && !problem);
  $("api-link").target = wouldLose ? "_blank" : "";
  window.onbeforeunload = wouldLose ? (event) => event.preventDefault() : null;
}

async function send(file, languages, fields, signal) {
  await check(file, languages);
  const sent = uploads.then(() => upload("documents", { ...languages, ...fields, file }, signal));
  uploads = sent.catch(() => {});
  return sent;
}

/** A browser that fails in the middle of an upload may report only a broken connection. */
async function check(file, languages) {
  if (!languages) throw new Failure(NO_MODEL);
  const { suffixes, maxBytes, keyRequired } = accepted;
  if (!suffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix))) {
    throw new Failure(`This kind of file cannot be translated. Expected ${suffixes.join(", ")}.`);
  }
  if (file.size > maxBytes) {
    const limit = number(maxBytes);
    throw new Failure(`The file has ${number(file.size)} bytes, and the limit is ${limit}.`);
  }
  if (keyRequired && !currentKey()) throw keyNeeded();
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Failure("The browser cannot read the file. If it has changed, choose it again.");
  }
}
