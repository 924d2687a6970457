"""One item's n best translations, as OpenNMT-py makes them: nothing is split or protected."""

from typing import NamedTuple

from ct2serve.bundle.errors import TooLarge
from ct2serve.core.config.schema import OpenNmtOptions
from ct2serve.server.protocols.opennmt.alignment import Alignment, align
from ct2serve.text import raw
from ct2serve.text.draft import ModelRun
from ct2serve.text.notices import Notice
from ct2serve.text.review import words_of
from ct2serve.text.sentence import meaning
from ct2serve.text.sentence.model_run import recorded
from ct2serve.text.steps import Answer, Hypothesis, Steps, Translate
from ct2serve.text.task import Task

_LONGEST_TOKEN = 64  # characters; spares tokenizing a huge `ref`


class Ranked(NamedTuple):
    text: str
    score: float = 0
    alignment: Alignment | None = None
    warnings: tuple[Notice, ...] = ()
    runs: tuple[ModelRun, ...] = ()  # the one that wrote it


def rank(src: str, ref: str, task: Task, options: OpenNmtOptions) -> Steps[list[Ranked]]:
    """Always `n_best` entries. Each translation begins with `ref`."""
    if not (text := src.strip()):
        return [Ranked(src)] * options.n_best
    codec, source = task.codec, raw.model_input(text, task)
    own = slice(len(codec.before), len(source) - len(codec.after))
    if not source[own]:
        return [Ranked(src)] * options.n_best
    limit = min(options.max_length or raw.output_limit(source, task), task.max_target_tokens)
    decoding = task.decoding._replace(
        beam_size=max(task.decoding.beam_size, options.n_best),
        hypotheses=options.n_best,
        scores=True,
        attention=options.report_align or options.replace_unknowns,
        min_length=options.min_length,
    )
    ask = Translate(source, _prefix(ref, task, limit), limit, decoding)

    def read(answer: Answer) -> list[Ranked]:
        return [_read(each, text, source[own], own, task, options) for each in answer]

    def wider_search() -> Steps[list[Ranked]]:
        """Only whole hypotheses have a score and an alignment, so the text is never halved."""
        count = max(decoding.beam_size, meaning.HYPOTHESES)
        wider = ask._replace(decoding=decoding._replace(beam_size=count, hypotheses=count))
        return [each for each in read((yield from _search(wider))) if not each.warnings]

    ranked = read((yield from _search(ask)))
    first = ranked[0]
    if task.checker and meaning.is_wanted(first, task, task.checker):
        (best, verdict), *_ = yield from meaning.best_of(
            text, first, [wider_search()], task.checker, words_of
        )
        rest = ranked[1:] if best is first else [each for each in ranked if each.text != best.text]
        warnings = best.warnings + verdict.warnings(text)
        ranked = [best._replace(warnings=warnings), *rest][: options.n_best]
    elif task.checker_is_down:
        ranked[0] = first._replace(warnings=(*first.warnings, meaning.UNCHECKED))
    head, tail = src[: len(src) - len(src.lstrip())], src[len(src.rstrip()) :]
    ranked = [each._replace(text=head + each.text + tail) for each in ranked]
    return ranked + ranked[-1:] * (options.n_best - len(ranked))


def _search(ask: Translate) -> Steps[Answer]:
    """In a beam search on the CPU, CTranslate2 (4.9.4) gives the first token the attention of
    another sentence in the batch. That row is the same for any search, so a greedy step gets it."""
    if not ask.decoding.attention or ask.decoding.beam_size == 1:
        return (yield [ask])[0]
    greedy = ask.decoding._replace(beam_size=1, hypotheses=1, min_length=1)
    answer, (step,) = yield [ask, Translate(ask.source, ask.prefix[:2], 3, greedy)]
    return tuple(
        each._replace(attention=step.attention[:1] + each.attention[1:]) for each in answer
    )


def _prefix(ref: str, task: Task, limit: int) -> tuple[str, ...]:
    codec = task.codec
    if not ref.strip():
        return codec.target_prefix
    if len(ref) <= limit * _LONGEST_TOKEN:
        prefix = (*codec.target_prefix, *codec.target_tokenizer.encode(ref))
        if len(prefix) < limit:
            return prefix
    message = f"A `ref` fills the {limit} tokens that its translation may have. Send a shorter one."
    raise TooLarge("text_too_long", message)


def _read(
    output: Hypothesis,
    text: str,
    pieces: tuple[str, ...],
    own: slice,
    task: Task,
    options: OpenNmtOptions,
) -> Ranked:
    """`own` is where the text's `pieces` stand in the model's input."""
    codec = task.codec
    places = [place for place, token in enumerate(output.tokens) if token not in codec.control]
    tokens = [output.tokens[place] for place in places]
    weights = [output.attention[place][own] for place in places] if output.attention else []
    if options.replace_unknowns:
        for place, row in enumerate(weights):
            if tokens[place] == codec.special.unknown:
                tokens[place] = pieces[row.index(max(row))]
    warnings: tuple[Notice, ...] = ()
    if output.cut:
        message = f"The translation reached {len(output.tokens)} tokens, and was cut there."
        warnings = (Notice("truncated", message),)
    alignment = align(pieces, tokens, weights, codec) if options.report_align and weights else None
    written = codec.decode(tokens)
    run = recorded(text, written, output, task)
    return Ranked(written, output.score, alignment, warnings, (run,))
