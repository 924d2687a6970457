"""One run of words through the model: split if too long, checked, and tried again if faulty."""

import re
from collections.abc import Callable

from ct2serve.text.alphabet import alphabet_of
from ct2serve.text.draft import Draft, Version, combine, fixed
from ct2serve.text.scripts import LETTER, joiner
from ct2serve.text.sentence import checks, unknown_tokens
from ct2serve.text.split.chunks import halves
from ct2serve.text.steps import Decoding, Hypothesis, Steps, Translate, gather
from ct2serve.text.task import Task

_MOST_PIECES = 128
_FEWEST_TO_HALVE = 12  # pieces
_RETRY_BEAM = 4
# A line end would break the layout, and the pipeline's own characters would be taken for spans.
_UNWANTED = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufdd0-\ufdd3\U000f0000-\U000f2fff]+")
_SPELT_GAP = re.compile("<unk>|⁇")
_JOINING = re.compile("[&/:+=]")
_JOINED = re.compile(r"(?<![^\W_])[^\W_]++(?:[&/:+=][^\W_]++)++")


def attempt(text: str, pieces: list[str] | None, task: Task, retry: bool = True) -> Steps[Draft]:
    """`pieces` are the text's, or None if the model cannot read it."""
    codec = task.codec
    # A translation may need half as many tokens again as its source.
    room = min(
        _MOST_PIECES, task.max_source_tokens - codec.overhead, task.max_target_tokens * 2 // 3
    )
    if not pieces or (len(pieces) > room and len(text) < 2):
        return _untranslated(text)
    if len(pieces) > room:
        return (yield from in_halves(text, task, lambda half: _half(half, task, retry)))
    source, decoding = tuple(codec.frame(pieces)), task.decoding
    if task.alternatives:
        count = task.alternatives + 1
        beam = max(decoding.beam_size, count)
        decoding = decoding._replace(beam_size=beam, hypotheses=count, scores=True, shortlist=False)
    limit = min(2 * len(source) + 16, task.max_target_tokens)
    (answer,) = yield [Translate(source, codec.target_prefix, limit, decoding)]
    output, fault = _read(answer[0], text, pieces, task)
    if fault and retry:
        task = task.with_whole_vocabulary()
        looped = checks.loops(text, output, pieces, answer[0].tokens)
        if len(pieces) >= _FEWEST_TO_HALVE and not looped:
            halved = yield from in_halves(text, task, lambda half: _half(half, task, retry=False))
            if checks.is_short(text, halved.text) and not halved.warnings:
                halved = halved.warn(checks.notice(checks.SHORT, text))
            # Where words were lost, even a faulty second try has more of them.
            sound = all(warning.code == unknown_tokens.CODE for warning in halved.warnings)
            if sound or fault in (checks.CUT, checks.SHORT):
                return halved
        else:
            limit = min(2 * limit, task.max_target_tokens)
            wider = _another_way(decoding, looped)
            (second,) = yield [Translate(source, codec.target_prefix, limit, wider)]
            better, still = _read(second[0], text, pieces, task)
            if not still or not output:
                answer, output, fault = second, better, still
    if not output:
        return _untranslated(text)
    warnings = [checks.notice(fault, text)] if fault else []
    if unknown_tokens.GAP in output:
        output = yield from unknown_tokens.fill(output, text, source, task)
        if unknown_tokens.GAP in output:
            warnings.append(unknown_tokens.notice(text))
    versions = [_version(output, answer[0])]
    for hypothesis in answer[1:]:
        other, fault = _read(hypothesis, text, pieces, task)
        if not fault and unknown_tokens.GAP not in other:
            versions.append(_version(other, hypothesis))
    return Draft(tuple(versions), tuple(warnings))


def _version(text: str, hypothesis: Hypothesis) -> Version:
    count = len(hypothesis.tokens)
    return Version(text, hypothesis.score * count, count)


def _another_way(decoding: Decoding, looped: bool) -> Decoding:
    decoding = decoding._replace(
        beam_size=max(decoding.beam_size + 1, _RETRY_BEAM), shortlist=False
    )
    if looped:
        return decoding._replace(repetition_penalty=max(decoding.repetition_penalty, 1.0) + 0.3)
    return decoding


def _read(
    hypothesis: Hypothesis, text: str, pieces: list[str], task: Task
) -> tuple[str, str | None]:
    """The output as text, and its fault."""
    codec = task.codec
    tokens = codec.content(hypothesis.tokens[codec.echoed_prefix :])
    copied = codec.source != codec.target and checks.is_copy(text, pieces, tokens)
    if tokens == pieces:  # a copy keeps what the tokenizer would have normalised
        return text, checks.COPY if copied else None
    if (unknown := codec.special.unknown) in tokens:
        tokens = [unknown_tokens.GAP if token == unknown else token for token in tokens]
    output = codec.target_tokenizer.decode(tokens)
    if "⁇" in output or "<unk>" in output:
        output = _SPELT_GAP.sub(unknown_tokens.GAP, output)
    if not output.isprintable():
        output = _UNWANTED.sub(" ", output)
    output = _rejoined(output.strip(), text)
    if hypothesis.cut:
        return output, checks.CUT
    if checks.is_short(text, output):
        return output, checks.SHORT
    if checks.has_repeats(tokens) and (
        checks.loops(text, output, pieces, tokens) or checks.rambles(pieces, tokens)
    ):
        return output, checks.LOOP
    return output, checks.COPY if copied else None


def _rejoined(output: str, text: str) -> str:
    """Moses gives `R&D` back as `R & D`, and `10:30` as `10: 30`."""
    for word in _JOINED.findall(text) if _JOINING.search(text) else ():
        if word not in output:
            output = re.sub(" ?".join(map(re.escape, re.split(r"(\W)", word))), word, output)
    return output


def in_halves(text: str, task: Task, translate: Callable[[str], Steps[Draft]]) -> Steps[Draft]:
    """Cut a text at its best boundary, translate each half, and join the two."""
    first, space, second = halves(text)
    parts = yield from gather(map(translate, (first, second)))
    parts[0] = parts[0].rewrite(lambda output: as_fragment(output, first))
    if first.endswith(","):  # a model opens a relative clause with a comma of its own
        parts[1] = parts[1].rewrite(lambda output: output.removeprefix(", "))

    def join(outputs: list[str]) -> str:
        if outputs == [first, second]:
            return text
        return joiner(space, task.codec.source, task.codec.target).join(outputs)

    return combine(parts, join)


def _half(text: str, task: Task, retry: bool) -> Steps[Draft]:
    if not LETTER.search(text):
        return fixed(text)
    return (yield from attempt(text, alphabet_of(task.codec).pieces(text), task, retry))


def as_fragment(output: str, source: str) -> str:
    """A model ends even half a sentence with a full stop."""
    if output.endswith((".", "!", "。")) and (source[-1:].isalnum() or source[-1:] in ",;:"):
        return output[:-1] + (source[-1] if source[-1] in ",;:" else "")
    return output


def _untranslated(text: str) -> Draft:
    return fixed(text).warn(checks.notice(checks.COPY, text))
