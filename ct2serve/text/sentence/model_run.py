"""One run of the model on one text: what to ask, and what its answer says."""

import re

from ct2serve.text.draft import Draft, ModelRun, Version
from ct2serve.text.sentence import checks, unknown_tokens
from ct2serve.text.steps import Answer, Hypothesis, Translate
from ct2serve.text.task import Task

_MOST_PIECES = 128
_WIDER_BEAM = 4
# A line end would break the layout, and the pipeline's own characters would be taken for spans.
_UNWANTED = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufdd0-\ufdd3\U000f0000-\U0010fffd]+")
_SPELT_GAP = re.compile("<unk>|⁇")
_JOINING = re.compile("[&/:+=]")
_JOINED = re.compile(r"(?<![^\W_])[^\W_]++(?:[&/:+=][^\W_]++)++")


def most_pieces(task: Task) -> int:
    """How long a source may be, given that its translation may be half as long again."""
    room = task.max_source_tokens - task.codec.overhead
    return min(_MOST_PIECES, room, task.max_target_tokens * 2 // 3)


def first_ask(pieces: list[str], task: Task) -> Translate:
    source = tuple(task.codec.frame(pieces))
    limit = min(2 * len(source) + 16, task.max_target_tokens)
    return Translate(source, task.codec.target_prefix, limit, task.first_decoding())


def wider_ask(first: Translate, looped: bool, task: Task) -> Translate:
    """The same source with a wider beam, room for more, and a penalty if the output looped."""
    beam = max(first.decoding.beam_size + 1, _WIDER_BEAM)
    decoding = first.decoding._replace(beam_size=beam, shortlist=False)
    if looped:
        decoding = decoding._replace(repetition_penalty=max(decoding.repetition_penalty, 1.0) + 0.3)
    return first._replace(limit=min(2 * first.limit, task.max_target_tokens), decoding=decoding)


def recorded(source: str, output: str, hypothesis: Hypothesis, task: Task) -> ModelRun:
    # CTranslate2 divides a score by the length raised to the penalty, which is a mean only at 1.
    undone = max(len(hypothesis.tokens), 1) ** (task.decoding.length_penalty - 1)
    return ModelRun(source, output, hypothesis.score * undone)


class ModelOutput:
    """An answer as text. `fault` is the code of what is wrong with its best hypothesis."""

    __slots__ = ("_answer", "_pieces", "_source", "_task", "fault", "text")

    def __init__(self, answer: Answer, source: str, pieces: list[str], task: Task) -> None:
        self._answer, self._source, self._pieces, self._task = answer, source, pieces, task
        self.text, self.fault = self._read(answer[0])

    def loops(self) -> bool:
        return checks.loops(self._source, self.text, self._pieces, self._answer[0].tokens)

    def draft(self) -> Draft:
        """The best hypothesis with a warning for each fault, and the others that have no fault."""
        source, text = self._source, self.text
        if not text:
            return checks.untranslated(source)
        warnings = [checks.notice(self.fault, source)] if self.fault else []
        if unknown_tokens.GAP in text:
            warnings.append(checks.notice(checks.UNKNOWN, source))
        is_copy = self.fault == checks.COPY and text == source
        versions = [Version(text) if is_copy else self._version(text, self._answer[0])]
        for hypothesis in self._answer[1:]:
            other, fault = self._read(hypothesis)
            if not fault and unknown_tokens.GAP not in other:
                versions.append(self._version(other, hypothesis))
        return Draft(tuple(versions), tuple(warnings))

    def _version(self, text: str, hypothesis: Hypothesis) -> Version:
        count, task = len(hypothesis.tokens), self._task
        runs = (recorded(self._source, text, hypothesis, task),) if task.checker else ()
        return Version(text, hypothesis.score * count, count, runs)

    def _read(self, hypothesis: Hypothesis) -> tuple[str, str | None]:
        """The output as text, and its fault."""
        text, pieces, codec = self._source, self._pieces, self._task.codec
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
