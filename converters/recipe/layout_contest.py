"""Finding by experiment which tokens a model expects around a sentence, if its files do not say.

The same inputs are translated with each candidate layout. A model is more confident when its input
looks like its training data, so the highest mean log probability wins. There are too few sample
sentences to show a small difference, so random strings of the model's own words are added. Those
can mislead, so the real sentences must agree with the result.
"""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from ct2serve.bundle.codec import Codec, Codecs
from ct2serve.bundle.convert_options import flag
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.stamp import Languages
from ct2serve.bundle.vocabulary import read_vocabulary
from ct2serve.bundle.weights import read_header
from ct2serve.converters.checks import output_faults, trial
from ct2serve.converters.checks.samples import samples_in, word_strings
from ct2serve.converters.job import Job
from ct2serve.converters.progress import say, step
from ct2serve.converters.recipe import layouts, subwords
from ct2serve.converters.recipe.layouts import Layout

_MOST_SENTENCES = 200
_LONGEST = 60  # tokens, of an input and of an output
_MOST_UNKNOWN = 0.2
# How many word strings to add. An end token changes the scores only a little, so deciding on it
# takes more inputs than deciding on a language token does.
_WORD_STRINGS_FOR_END_TOKEN, _WORD_STRINGS = 200, 10
# Thresholds for one layout's lead over another, in standard errors.
_CLEAR = 3.0  # a lead that decides, on all inputs or on the real sentences alone
_CLOSE = 2.0  # a lead on all inputs up to which the usual layout is still taken
_AGREEING = 1.0  # the lead on the real sentences that confirms a clear lead on all inputs


@dataclass(frozen=True)
class Entrant:
    """One candidate layout, and the model's score for each input that it was fed that way."""

    layout: Layout
    sentence_scores: Sequence[float]
    word_scores: Sequence[float]
    fault: str | None = None  # what is wrong with most of its output

    @property
    def scores(self) -> list[float]:
        return [*self.sentence_scores, *self.word_scores]


def winner(entrants: Sequence[Entrant], usual: Layout | None) -> Layout | None:
    """The layout to use, or None if the user must be asked.

    Faulty output loses whatever its score, since a model can be very confident of an output that is
    only a full stop. `usual` is the layout that nearly all such folders need. It is taken if its
    score is close to the best.
    """
    sound = [entrant for entrant in entrants if not entrant.fault]
    if not sound:
        return usual
    best, *others = sorted(sound, key=lambda entrant: -sum(entrant.scores))
    if all(_lead(best.sentence_scores, other.sentence_scores) > _CLEAR for other in others):
        return best.layout
    if all(_lead(best.scores, other.scores) > _CLEAR for other in others):
        agreed = all(_lead(best.sentence_scores, o.sentence_scores) > _AGREEING for o in others)
        return best.layout if agreed or best.layout == usual else None
    close = [entrant for entrant in sound if _lead(best.scores, entrant.scores) <= _CLOSE]
    return usual if any(entrant.layout == usual for entrant in close) else None


def _lead(ours: Sequence[float], theirs: Sequence[float]) -> float:
    """The mean of the differences, in standard errors of that mean."""
    leads = [one - other for one, other in zip(ours, theirs, strict=True)]
    if len(leads) < 2:
        return 0.0
    standard_error = statistics.stdev(leads) / len(leads) ** 0.5
    return float(statistics.fmean(leads) / max(standard_error, 1e-3))


def choose(
    job: Job,
    languages: Sequence[Languages],
    tokenizers: subwords.TokenizerPair,
    candidates: Sequence[Layout],
    usual: Layout | None,
) -> Layout:
    """Test the candidates that still differ once the flags are applied, and return the winner.

    If none wins, the error names the flags that the user must pass.
    """
    left = list({str(each := c.with_flags(job.options)): each for c in candidates}.values())
    if len(left) == 1:
        return candidates[0]
    entrants = _run(job, languages, tokenizers, left)
    for entrant in entrants:
        fault = f"  ({entrant.fault})" if entrant.fault else ""
        say(f"    score {statistics.fmean(entrant.scores):.2f}  {entrant.layout}{fault}")
    if layout := winner(entrants, usual and usual.with_flags(job.options)):
        return layout
    differing = [
        name for name in sorted(layouts.FLAGS) if len({getattr(c, name) for c in left}) > 1
    ]
    choices = (
        " ".join(f"{flag(name)} '{' '.join(getattr(each, name))}'" for name in differing)
        for each in left
    )
    raise UserError(
        "The folder does not say which tokens go around a sentence, and the model's scores do not "
        f"settle it. Pass {' or '.join(choices)}. OpenNMT and Eole add no {layouts.END} unless "
        "training had it as src_suffix. Sentences of your own, as --check FILE, may also settle it."
    )


def _run(
    job: Job,
    languages: Sequence[Languages],
    tokenizers: subwords.TokenizerPair,
    candidates: list[Layout],
) -> list[Entrant]:
    pair = trial.readable_pair(trial.all_pairs(languages))
    codecs = [Codecs(job.source, each.recipe(tokenizers)).for_pair(*pair) for each in candidates]
    header = read_header(job.source)
    limit = min(_LONGEST, *(header.positions(side) or _LONGEST for side in ("encoder", "decoder")))
    sentences = _sentences(job, codecs[0], limit - max(codec.overhead for codec in codecs))
    end_token_is_open = len({each.source_suffix for each in candidates}) > 1
    count = _WORD_STRINGS_FOR_END_TOKEN if end_token_is_open else _WORD_STRINGS
    inputs = [*sentences, *word_strings(read_vocabulary(job.source, "source"), count)]
    with step(f"Trying {len(candidates)} ways to feed the model, on {len(inputs)} inputs"):
        results = trial.translate_greedily(job, job.source, codecs, inputs, limit)
    judged = list(map(codecs[0].source_tokenizer.decode, sentences or inputs))
    entrants = []
    for layout, codec, outputs in zip(candidates, codecs, results, strict=True):
        texts = [codec.target_tokenizer.decode(output.tokens) for output in outputs[: len(judged)]]
        fault = output_faults.common_fault(judged, texts)
        if sentences and layout.language_tokens and not fault:
            found = output_faults.language_of(texts, codec.target)
            fault = None if found in (None, codec.target) else f"the output is in {found}"
        scores = [output.score for output in outputs]
        entrants.append(Entrant(layout, scores[: len(sentences)], scores[len(sentences) :], fault))
    return entrants


def _sentences(job: Job, codec: Codec, room: int) -> list[list[str]]:
    """The pieces of the user's sentences and of the samples, where the model can read them."""
    encoded = map(codec.pieces, (*job.sentences[:_MOST_SENTENCES], *samples_in(codec.source)))
    return [
        pieces
        for pieces in encoded
        if 0 < len(pieces) <= room and len(codec.unknown(pieces)) <= _MOST_UNKNOWN * len(pieces)
    ]
