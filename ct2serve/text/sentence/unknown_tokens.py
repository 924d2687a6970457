"""Where the model wrote its unknown token: fill the gap if that can be settled, or mark it."""

import re

import regex

from ct2serve.bundle.language_tags import base
from ct2serve.text.alphabet import Alphabet, alphabet_of
from ct2serve.text.steps import Score, Steps
from ct2serve.text.task import Task

GAP = "\ufffd"

_MOST_GAPS = 4  # in one sentence; a model that leaves more cannot write the script at all
_MOST_TRIED = 8
_MARGIN = 1.0  # in log-probability: the best is about three times as likely as the next
_BROKEN_WORD = regex.compile(rf"[\w{GAP}]*{GAP}[\w{GAP}]*")
_WORD = regex.compile(r"\w+|\S")
# How text is spelt by those who lack these small letters.
_PLAIN_SPELLINGS = {"œ": "oe", "æ": "ae", "ë": "e", "ï": "i"}
_SAME = str.maketrans("ŞŢ", "ȘȚ")  # two spellings of Romanian
# Where the language's letters beyond A to Z are known, no others are tried.
_OWN_LETTERS = {
    "de": "äöü",
    "fr": "àâæçéèêëîïôœùû",
    "ro": "ăâîșțşţ",
    "es": "áéíñóú",
    "it": "àèéìòù",
}


def fill(output: str, source: str, model_input: tuple[str, ...], task: Task) -> Steps[str]:
    """The output with those gaps filled that the source or the model's own scores settle."""
    alphabet = alphabet_of(task.codec)
    output = _from_source(output, source, alphabet)
    # A word that stands twice is tried once.
    twins: dict[str | int, list[int]] = {}
    for word in _BROKEN_WORD.finditer(output):
        for gap in re.finditer(GAP, word[0]):
            at = word.start() + gap.start()
            twins.setdefault(at if word[0] == GAP else f"{gap.start()}{word[0]}", []).append(at)
    gaps = {places[0]: places for places in twins.values()}
    if not gaps or len(gaps) > _MOST_GAPS:
        return output
    trials = [
        (at, letter, (*task.codec.target_prefix, *tokens))
        for at in gaps
        for letter, tokens in _trials(output, at, alphabet, task.codec.target)
        if len(task.codec.target_prefix) + len(tokens) < task.max_target_tokens
    ]
    if not trials:
        return output
    answers = yield [Score(model_input, target) for _, _, target in trials]
    letters = list(output)
    for at, places in gaps.items():
        scored = zip(trials, answers, strict=True)
        ranked = sorted((-a[0].score, letter) for (gap, letter, _), a in scored if gap == at)
        rivals = (s for s, a in ranked if a.translate(_SAME) != ranked[0][1].translate(_SAME))
        if (rival := next(rivals, None)) is not None and rival - ranked[0][0] >= _MARGIN:
            for place in places:
                letters[place] = ranked[0][1]
    return "".join(letters)


def _from_source(output: str, source: str, alphabet: Alphabet) -> str:
    """Fill the gaps in names and signs that the model tried to copy from the source."""
    words = dict.fromkeys(word for word in _WORD.findall(source) if word not in output)
    unwritable = [word for word in words if alphabet.spelling(word) is None]

    def mend(broken: regex.Match[str]) -> str:
        parts = re.split(f"{GAP}+", broken[0])
        if len(parts) > _MOST_GAPS or (not any(parts) and output.count(GAP) > 1):
            return broken[0]
        shape = re.compile(".+".join(map(re.escape, parts)))
        fitting = [word for word in unwritable if shape.fullmatch(word)]
        return str(fitting[0]) if len(fitting) == 1 else broken[0]

    return _BROKEN_WORD.sub(mend, output) if unwritable else output


def _trials(output: str, at: int, alphabet: Alphabet, language: str) -> list[tuple[str, list[str]]]:
    """Letters for the gap, each with its words in a spelling that the model can score.

    A model that cannot write `Öffnen` still scores `öffnen` above `äffnen`. A gap between words is
    also tried with nothing in it. If that scores as well as a letter, the gap stays marked.
    """
    before, after = output[:at].replace(GAP, ""), output[at + 1 :].replace(GAP, "")
    # A few words settle it as well as the whole sentence does, at less than half the cost.
    before, after = " ".join(before.split(" ")[-4:]), " ".join(after.split(" ")[:2])
    head, tail = re.split(r"\W", before)[-1], re.split(r"\W", after)[0]
    spellings = {a: b for a, b in _PLAIN_SPELLINGS.items() if head or tail}
    if not head and not tail[:1].isupper():
        spellings |= {capital: capital.lower() for capital in alphabet.missing_capitals}
    if own := _OWN_LETTERS.get(base(language)):
        spellings = {letter: s for letter, s in spellings.items() if letter.lower() in own}
    # A real word needs few pieces, which spares scoring most letters.
    sizes = {
        letter: len(word)
        for letter, spelling in spellings.items()
        if alphabet.spelling(letter) is None and (word := alphabet.spelling(head + spelling + tail))
    }
    likely = sorted(sizes, key=sizes.__getitem__)[:_MOST_TRIED]
    tried = [(letter, spellings[letter]) for letter in likely]
    if len(tried) == 1 or (tried and before and not head and not tail):
        tried.append((GAP, ""))
    trials = [(letter, alphabet.spelling(before + spelling + after)) for letter, spelling in tried]
    return [(letter, tokens) for letter, tokens in trials if tokens]
