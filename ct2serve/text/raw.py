"""Tokenizer, model and detokenizer, with nothing between: the original framework's output."""

from ct2serve.bundle.errors import TooLarge
from ct2serve.text.notices import Notice
from ct2serve.text.steps import Steps, Translate
from ct2serve.text.task import Alternative, Task, Translated

_LONGEST_TOKEN = 64  # characters, far above any real mean; spares tokenizing a huge text
_CUT = Notice("truncated", "The translation reached the longest output allowed, and was cut there.")


def model_input(text: str, task: Task) -> tuple[str, ...]:
    """The tokens of the whole text, or an error if the model cannot take them all."""
    room = task.max_source_tokens - task.codec.overhead
    if len(text) <= room * _LONGEST_TOKEN:
        pieces = task.codec.pieces(text)
        if len(pieces) <= room:
            return tuple(task.codec.frame(pieces))
    raise TooLarge(
        "text_too_long",
        f"A text has more than the {room} tokens that this model takes at once, and in raw mode "
        "it is not split. Send it in shorter parts, or without raw.",
    )


def output_limit(source: tuple[str, ...], task: Task) -> int:
    """Never below fairseq's own limit, 200, if the model has that many positions."""
    return min(max(3 * len(source) + 16, 256), task.max_target_tokens)


def translate(text: str, task: Task) -> Steps[Translated]:
    if not text.strip():
        return Translated(text)
    codec, decoding = task.codec, task.decoding
    if task.alternatives:
        count = task.alternatives + 1
        beam = max(decoding.beam_size, count)
        decoding = decoding._replace(beam_size=beam, hypotheses=count, scores=True)
    source = model_input(text, task)
    (answer,) = yield [Translate(source, codec.target_prefix, output_limit(source, task), decoding)]
    scores: dict[str, float] = {}
    for hypothesis in answer:
        scores.setdefault(codec.decode(hypothesis.tokens), hypothesis.score)
    best, *others = (Alternative(*entry) for entry in scores.items())
    warnings = (_CUT,) if answer[0].cut else ()
    return Translated(best.text, warnings, tuple(others), best.score if task.alternatives else None)
