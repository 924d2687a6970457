// What the browser knows of a language code. Models spell codes freely: de, deu_Latn, pt_BR.

export const UNSTATED = "und"; // the language of a model that does not say

const NAMES = new Intl.DisplayNames("en", {
  type: "language",
  languageDisplay: "standard",
  fallback: "none",
});
const RIGHT_TO_LEFT = ["Adlm", "Arab", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa"];

/** The standard tag, less a script that goes without saying. Empty if the code is no language. */
export function tagOf(code) {
  if (!code || code === UNSTATED) return "";
  try {
    const { language, script, region, baseName } = new Intl.Locale(code.replaceAll("_", "-"));
    const usual = script && script === new Intl.Locale(language).maximize().script;
    return usual ? [language, region].filter(Boolean).join("-") : baseName;
  } catch {
    return "";
  }
}

export function nameOf(code) {
  if (code === UNSTATED) return "Not stated";
  const tag = tagOf(code);
  return (tag && NAMES.of(tag)) || code;
}

/** [code, name] in the order of the names. Where two share a name, the code tells them apart. */
export function named(codes) {
  const entries = codes.map((code) => [code, nameOf(code)]);
  const shared = (name) => entries.filter((entry) => entry[1] === name).length > 1;
  return entries
    .map(([code, name]) => [code, shared(name) ? `${name} [${code}]` : name])
    .sort((a, b) => a[1].localeCompare(b[1], "en"));
}

/** The member of `codes` that means the same as `code`. */
export function find(code, codes) {
  if (codes.includes(code)) return code;
  const tag = tagOf(code);
  return tag ? codes.find((other) => tagOf(other) === tag) : undefined;
}

/** `dir="auto"` alone would set an Arabic sentence that starts with a Latin name the wrong way. */
export function markLanguage(node, code) {
  const tag = tagOf(code);
  node.lang = tag;
  node.dir = tag && RIGHT_TO_LEFT.includes(new Intl.Locale(tag).maximize().script) ? "rtl" : "auto";
}
