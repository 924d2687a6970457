"""Ways to translate a sentence in parts and join them again. `tries.py` chooses among them."""

import itertools
import re

from ct2serve.text import capitals
from ct2serve.text.draft import Draft, TranslateWords, combine, fixed
from ct2serve.text.notices import Notice
from ct2serve.text.ranges import Range
from ct2serve.text.scripts import LETTER, joiner
from ct2serve.text.sentence import checks
from ct2serve.text.sentence.masks import STYLES, Masked, set_aside
from ct2serve.text.split.chunks import halves
from ct2serve.text.steps import Steps, gather
from ct2serve.text.tags.outline import CONTENT
from ct2serve.text.tags.tagged import TaggedSentence
from ct2serve.text.task import Task

# The punctuation and space before a part's words, those words, and what follows them.
_AROUND_A_SPAN = re.compile(r"([\s,;:.!?)\]\"'”’-]*+)(.*?)([\s(\[\"“-]*)", re.S)
_AROUND_A_TAG = re.compile(r"([\s,;:.!?)]*+)(.*?)(\s*)", re.S)
_FIRST_WORD = re.compile(r"[^\W\d_]{2,}")  # not the English "I"
_IN_PARTS = Notice(
    checks.IN_PARTS,
    "The model lost a protected span, a glossary term or other words of a sentence, so its parts "
    "were translated separately. The sentence may read badly.",
)


def in_halves(text: str, task: Task, translate: TranslateWords) -> Steps[Draft]:
    """Cut a text at its best boundary, translate each half, and join the two."""
    first, space, second = halves(text)
    parts = yield from gather(_if_words(half, translate) for half in (first, second))
    parts[0] = parts[0].rewrite(lambda output: _as_fragment(output, first))
    if first.endswith(","):  # a model opens a relative clause with a comma of its own
        parts[1] = parts[1].rewrite(lambda output: output.removeprefix(", "))

    def join(outputs: list[str]) -> str:
        if outputs == [first, second]:
            return text
        return joiner(space, task.codec.source, task.codec.target).join(outputs)

    return combine(parts, join)


def continuing(text: str, task: Task, translate: TranslateWords) -> TranslateWords:
    """`translate` for the parts of a text, without a capital at the start of a later part.

    A word is lowered only if the model knows it in lower case as one piece. That holds for
    articles and pronouns, and for few names or nouns.
    """

    def lowered(output: str, part: str) -> str:
        word = _FIRST_WORD.match(output)
        if not word or not word[0].istitle() or word[0] in part:
            return output
        is_common = len(task.codec.target_tokenizer.encode(word[0].lower())) == 1
        return word[0].lower() + output[word.end() :] if is_common else output

    def translate_part(part: str) -> Steps[Draft]:
        draft = yield from translate(part)
        return (
            draft if text.startswith(part) else draft.rewrite(lambda output: lowered(output, part))
        )

    return translate_part


def around(text: str, kept: list[Range], task: Task, translate: TranslateWords) -> Steps[Draft]:
    """Copy the `kept` ranges, and translate each run of words between them on its own."""

    def capitalised(words: str) -> Steps[Draft]:
        draft = yield from translate(words)
        if not words[0].isupper():
            return draft
        return draft.rewrite(lambda output: capitals.capitalise(output, task.codec.target))

    cuts = [0, *itertools.chain.from_iterable(kept), len(text)]
    parts = [text[start:end] for start, end in itertools.pairwise(cuts)]
    drafts = yield from gather(_inside(_AROUND_A_SPAN, part, capitalised) for part in parts[::2])
    draft = combine(drafts, lambda outputs: _interleaved(outputs, parts[1::2]))
    return draft if _is_labelled_value(parts) else draft.warn(_IN_PARTS)


def _is_labelled_value(parts: list[str]) -> bool:
    """Whether each cut is at a colon, as in `Error: %s`, so that no phrase was cut in two."""
    return all(
        ":" in before.rstrip()[-1:] + after.lstrip()[:1]
        for index in range(0, len(parts), 2)
        if LETTER.search(parts[index])
        for before, after in itertools.pairwise(parts[max(index - 1, 0) : index + 2])
    )


def between_tags(sentence: TaggedSentence, phrase: str, translate: TranslateWords) -> Steps[Draft]:
    """Translate the text between each two tags alone, since `phrase` found no place otherwise."""

    def never_empty(words: str) -> Steps[Draft]:
        draft = yield from translate(words)
        return draft if CONTENT.search(draft.text) else checks.untranslated(words)

    source, tags = sentence.source, sentence.tags
    starts = [0, *(tag.offset for tag in tags)]
    ends = [*(tag.offset - tag.is_space for tag in tags), len(source)]
    pieces = (source[start:end] for start, end in zip(starts, ends, strict=True))
    drafts = yield from gather(_inside(_AROUND_A_TAG, piece, never_empty) for piece in pieces)
    written = [tag.written for tag in tags]
    draft = combine(
        drafts, lambda outputs: _interleaved([*map(sentence.spelled, outputs)], written)
    )
    message = (
        f"The translation had no place for {sentence.shown(phrase)} in its element, "
        "so the text between the tags was translated piece by piece. It may read badly."
    )
    return draft.warn(Notice(checks.IN_PARTS, message))


def asides_apart(text: str, pairs: list[Range], translate: TranslateWords) -> Steps[Draft]:
    """Translate what each pair of marks holds on its own, and the sentence with masks for them."""
    source, table = set_aside(text, [(a, b + 1, text[a : b + 1]) for a, b in pairs])
    asides = [aside[1:-1] for aside in table.values()]
    drafts = yield from gather(_if_words(part, translate) for part in [source, *asides])

    def join(outputs: list[str]) -> str:
        translated = {
            code: aside[0] + _as_fragment(output, aside[1:-1]) + aside[-1]
            for (code, aside), output in zip(table.items(), outputs[1:], strict=True)
        }
        return outputs[0].translate(translated)

    return combine(drafts, join)


def with_masks(text: str, ranges: list[Range], translate: TranslateWords) -> Steps[Draft | None]:
    """Translate once with a mask for each range, so that the model cannot change it."""
    source, table = set_aside(text, [(start, end, text[start:end]) for start, end in ranges])
    masked = Masked(source, STYLES[0])
    draft = yield from translate(masked.text)
    if masked.lost(draft.text):
        return None
    return draft.rewrite(lambda output: masked.restore(output).translate(table))


def without_ending(text: str, length: int, translate: TranslateWords) -> Steps[Draft]:
    """Translate the first `length` characters, and copy the full stop that follows them."""
    draft = yield from translate(text[:length])
    return draft.rewrite(lambda output: _as_fragment(output, text[:length]) + text[length:])


def _if_words(text: str, translate: TranslateWords) -> Steps[Draft]:
    return (yield from translate(text)) if LETTER.search(text) else fixed(text)


def _inside(edges: re.Pattern[str], text: str, translate: TranslateWords) -> Steps[Draft]:
    """Translate one part. The punctuation and space at its edges stay as they are."""
    found = edges.fullmatch(text)
    assert found
    before, words, after = found.groups()
    if not LETTER.search(words):
        return fixed(text)
    draft = yield from translate(words)
    return draft.rewrite(lambda output: before + _as_fragment(output, words) + after)


def _interleaved(outputs: list[str], kept: list[str]) -> str:
    return "".join(itertools.chain(*zip(outputs, [*kept, ""], strict=True)))


def _as_fragment(output: str, source: str) -> str:
    """Take off the full stop with which a model ends even half a sentence."""
    if output.endswith((".", "!", "。")) and (source[-1:].isalnum() or source[-1:] in ",;:"):
        return output[:-1] + (source[-1] if source[-1] in ",;:" else "")
    return output
