"""Tokenizer, model and detokenizer, with nothing between: the original framework's output."""

from ct2serve.bundle.errors import TooLarge
from ct2serve.text.notices import Notice
from ct2serve.text.readers.codes import FlatContent
from ct2serve.text.review import rejudged
from ct2serve.text.sentence.meaning import UNCHECKED
from ct2serve.text.steps import Steps, Translate, gather
from ct2serve.text.task import Task
from ct2serve.text.unit import Alternative, Result, Segment, Unit

_LONGEST_TOKEN = 64  # characters, far above any real mean; spares tokenizing a huge text
_CUT = Notice("truncated", "The translation reached the longest output allowed, and was cut there.")
_IN_PARTS = Notice(
    "translated_in_parts",
    "In raw mode, the words between a text's codes are translated separately. They may read badly.",
)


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


def translate_raw(unit: Unit, task: Task) -> Steps[Result]:
    """Its meaning is judged only on request, and nothing is tried again."""
    result = yield from _translate_content(unit, task)
    if task.checker and task.quality:
        return (yield from rejudged(result, task.checker, None))
    return result


def _translate_content(unit: Unit, task: Task) -> Steps[Result]:
    """Raw mode has no masks, so the words between a unit's codes are translated separately."""
    if isinstance(unit.content, str):
        return (yield from _translate_text(unit.content, task))
    flat = FlatContent(unit.content)
    pieces = flat.split(flat.text)
    results = yield from gather(_translate_text(piece.strip(), task) for piece in pieces[::2])
    for index, result in enumerate(results):
        pieces[2 * index] = pieces[2 * index].replace(pieces[2 * index].strip(), result.text, 1)
    text = "".join(pieces)
    warnings = (_IN_PARTS, *dict.fromkeys(each for result in results for each in result.warnings))
    segment = Segment(0, len(flat.text), flat.text, text, warnings, origin="model")
    return Result(flat.content(text) or unit.content, (flat.shown(segment),))


def _translate_text(text: str, task: Task) -> Steps[Result]:
    if not text.strip():
        return Result(text)
    codec, decoding = task.codec, task.first_decoding()
    source = model_input(text, task)
    (answer,) = yield [Translate(source, codec.target_prefix, output_limit(source, task), decoding)]
    scores: dict[str, float] = {}
    for hypothesis in answer:
        scores.setdefault(codec.decode(hypothesis.tokens), hypothesis.score)
    best, *others = (Alternative(*entry) for entry in scores.items())
    score = best.score if task.is_scored else None
    warnings: tuple[Notice, ...] = (_CUT,) if answer[0].cut else ()
    warnings += (UNCHECKED,) if task.checker_is_down else ()
    segment = Segment(0, len(text), text, best.text, warnings, score, "model")
    return Result(best.text, (segment,), tuple(others), score if task.alternatives else None)
