// Finds the sentences that have warnings, both in a text and in its translation.

const squeezed = (text) => text.replace(/[\s>]/g, "");

/** A changed meaning is worse than any other warning, and is shown apart from them. */
export const isGrave = ({ code }) => code === "meaning_changed";

/** While the checker is down every segment has this warning, so it singles out none of them. */
const isUnchecked = ({ code }) => code === "checker_unavailable";

const isDoubt = (warning) => !isUnchecked(warning);

/**
 * Each sentence of `source` that has `warnings`, with its `number` among all the sentences, its
 * `place` in words, and its ranges `inSource` and `inTranslation`. A range is [start, end] in a
 * JavaScript string. The second is null if the translation lacks the sentence, as an alternative
 * may.
 */
export function findDoubts(source, { text, segments }) {
  if (!segments.some(({ warnings }) => warnings.some(isDoubt))) return [];
  const inString = offsetsOf(source, /./gsu); // the server counts code points
  const findNext = searcher(text);
  let done = 0;
  const sentences = outermost(segments).map((segment, index) => {
    const inSource = [inString[segment.start], inString[segment.end] ?? source.length];
    const inTranslation = findNext(source.slice(done, inSource[0]), segment.text);
    done = inSource[1];
    const warnings = segment.warnings.filter(isDoubt);
    return { number: index + 1, warnings, inSource, inTranslation };
  });
  return withPlaces(source, sentences).filter(({ warnings }) => warnings.length);
}

/**
 * Those of a reply's `warnings` that are about no one sentence. The reply also lists the first of
 * those `ofSentences`, and a count of the rest, and each piece of a stream may repeat a warning.
 */
export function aboutTheWhole(warnings, ofSentences) {
  const seen = new Set(ofSentences.map(({ message }) => message));
  const codes = new Set(ofSentences.map(({ code }) => code));
  return warnings.filter(({ code, message, count }) => {
    const isListed = seen.has(message) || (count && codes.has(code));
    seen.add(message);
    return !isListed;
  });
}

/** A place is "line 3", or "line 3, sentence 2" if that line has several, or else "sentence 2". */
function withPlaces(source, sentences) {
  const hasLines = source.trim().includes("\n");
  let [line, inLine, done] = [1, 0, 0];
  const counted = sentences.map(({ inSource: [start] }) => {
    const lineEnds = source.slice(done, start).split("\n").length - 1;
    [line, inLine, done] = [line + lineEnds, lineEnds ? 1 : inLine + 1, start];
    return { line, inLine };
  });
  return counted.map(({ line, inLine }, index) => {
    const isAlone = inLine === 1 && counted[index + 1]?.line !== line;
    const parts = [hasLines && `line ${line}`, !(hasLines && isAlone) && `sentence ${inLine}`];
    return { ...sentences[index], place: parts.filter(Boolean).join(", ") };
  });
}

/** A segment inside another, such as a branch of an ICU message, gives its warnings to that one. */
function outermost(segments) {
  const outer = [];
  for (const segment of segments) {
    const last = outer.at(-1);
    if (last && segment.start < last.end) last.warnings.push(...segment.warnings);
    else outer.push({ ...segment, warnings: [...segment.warnings] });
  }
  return outer;
}

/**
 * A function that gives the range of each sentence of `text` in turn. It is told the sentence, and
 * the `gap` that stood before it in the source.
 *
 * A gap is copied, and may hold the same words as the sentence, so the match that is nearest to the
 * gap's end is taken. White space is ignored, because it changes with the language. So is ">",
 * which Markdown adds at each line of a quotation when it wraps the translation.
 */
function searcher(text) {
  const [whole, inString] = [squeezed(text), offsetsOf(text, /[^\s>]/g)];
  let done = 0;
  return (gap, sentence) => {
    const [wanted, expected] = [squeezed(sentence), done + squeezed(gap).length];
    const [start] = [whole.lastIndexOf(wanted, expected), whole.indexOf(wanted, expected)]
      .filter((at) => at >= done)
      .sort((a, b) => Math.abs(a - expected) - Math.abs(b - expected));
    if (!wanted || start === undefined) return null;
    done = start + wanted.length;
    const end = inString[done - 1] + 1;
    return [inString[start], sentence.endsWith(">") ? text.indexOf(">", end) + 1 : end];
  };
}

const offsetsOf = (text, pattern) => Array.from(text.matchAll(pattern), ({ index }) => index);
