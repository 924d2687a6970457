// The choice of an encoding for a file that the server could not read as text.

import { element } from "./dom.js";

const ADVICE = /name its encoding.*/s; // the server's message goes on to name a flag and a field
const SAMPLED = 1 << 20; // bytes
const AROUND = 30; // characters that a sample shows on each side of the first unusual one

// What the user reads, the server's name for it, and the browser's if that is another.
const ENCODINGS = [
  ["Western European (Windows-1252)", "windows-1252"],
  ["Western European (ISO 8859-1)", "iso-8859-1"],
  ["Western European (ISO 8859-15)", "iso-8859-15"],
  ["Western European (Mac)", "macintosh"],
  ["Central European (Windows-1250)", "windows-1250"],
  ["Central European (ISO 8859-2)", "iso-8859-2"],
  ["Arabic (Windows-1256)", "windows-1256"],
  ["Baltic (Windows-1257)", "windows-1257"],
  ["Chinese, simplified (GB 18030)", "gb18030"],
  ["Chinese, traditional (Big5)", "cp950", "big5"],
  ["Cyrillic (Windows-1251)", "windows-1251"],
  ["Cyrillic (KOI8-R)", "koi8-r"],
  ["Greek (Windows-1253)", "windows-1253"],
  ["Hebrew (Windows-1255)", "windows-1255"],
  ["Japanese (Shift JIS)", "cp932", "shift_jis"],
  ["Japanese (EUC-JP)", "euc-jp"],
  ["Korean (EUC-KR)", "cp949", "euc-kr"],
  ["Thai (Windows-874)", "cp874", "windows-874"],
  ["Turkish (Windows-1254)", "windows-1254"],
  ["Vietnamese (Windows-1258)", "windows-1258"],
  ["Unicode (UTF-8)", "utf-8"],
  ["Unicode (UTF-16, little-endian)", "utf-16le"],
  ["Unicode (UTF-16, big-endian)", "utf-16be"],
];

export const needsEncoding = (message) => ADVICE.test(message);

/** The server's message, with advice that fits the page. A reload loses the file itself. */
export const withAdvice = (message, hasFile) =>
  message.replace(ADVICE, `${hasFile ? "" : "add it again to "}choose its encoding.`);

/**
 * A form that gives `onChoose` the server's name for an encoding. Most wrong encodings read a file
 * without an error, so the form shows a sample of it in the one that is selected.
 */
export function encodingForm(file, tried, onChoose) {
  const select = element("select", {}, ...ENCODINGS.map(([text, name]) => new Option(text, name)));
  if (tried) select.value = tried;
  const sample = element("bdi", { translate: false });
  const start = file.slice(0, SAMPLED).arrayBuffer().catch(() => new ArrayBuffer());
  select.onchange = async () => {
    const [, name, label = name] = ENCODINGS[select.selectedIndex];
    sample.textContent = telling(new TextDecoder(label).decode(await start));
  };
  select.onchange();
  const onsubmit = (event) => {
    event.preventDefault();
    onChoose(select.value);
  };
  return element(
    "form",
    { className: "encoding", onsubmit },
    element("label", {}, "Encoding", select),
    element("p", { className: "detail" }, "It then reads: ", sample),
    element("button", { className: "primary" }, "Translate"),
  );
}

/** The part of a line around the first character outside ASCII, which is where encodings differ. */
function telling(text) {
  const at = Math.max(text.search(/[^\0-\x7f]/), 0);
  const before = text.slice(Math.max(at - AROUND, 0), at).split(/[\r\n]/).at(-1);
  return before + text.slice(at, at + AROUND).split(/[\r\n]/)[0];
}
