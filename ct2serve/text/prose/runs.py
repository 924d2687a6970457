"""Which runs of a document's paragraph are translated, which are kept, and which stand apart.

A style's name decides by itself. A font and a language count only against the rest of the document,
and a language only if the words bear it out: Office marks text with the language of the keyboard or
the template, so most marks of another language stand on ordinary text.
"""

import contextlib
import enum
import functools
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ct2serve.bundle.errors import Unavailable, quoted
from ct2serve.bundle.language_identifier import likelihoods
from ct2serve.bundle.language_tags import base, language_name
from ct2serve.text.prose.languages import is_other_language
from ct2serve.text.prose.styles import Run, is_code_or_citation, is_fixed_width
from ct2serve.text.scripts import LETTER
from ct2serve.text.stopping import stoppable

_SURVEYED = 500_000  # characters, from the start of a document
_SAMPLE = 2000  # characters that the language identifier reads
# How much likelier the marked language must be than the document's own. "Conclusions" is French by
# a factor of 1.4, and "Guten Morgen" is German by 19.
_ODDS = 10
_WORDS_OF_A_SENTENCE = 5
_SIGN_OF_CODE = re.compile(r"[=<>{}\[\]|\\#$*`~]|\w[_(]|\w\.\w\w|//|(?<!\S)--?\w|[;:]\s*$")
_OTHER_LANGUAGE = "language "  # followed by its code


class Treatment(enum.Enum):
    PROSE = enum.auto()
    KEPT = enum.auto()
    APART = enum.auto()  # hidden words among visible ones, which are a text of their own


class _Survey(NamedTuple):
    """What a document is like as a whole."""

    is_typed: bool  # its prose is in a fixed-width font, as a screenplay's is
    commonest_language: str  # by its marks
    sample: str


class RunJudge:
    """Judges the paragraphs of one document. `paragraphs` is called only if a decision needs it."""

    def __init__(
        self,
        paragraphs: Callable[[], Iterable[Sequence[Run]]],
        source: str | None,
        default_language: str = "",
    ) -> None:
        self._paragraphs, self._source = paragraphs, source
        self._default_language = default_language

    def treatments(self, runs: Sequence[Run], warn: Callable[[str], None]) -> list[Treatment]:
        """One for each run. `warn` is told of what is kept though it may be prose."""
        reasons = [self._reason(run) if run.text.strip() else None for run in stoppable(runs)]
        for at in range(1, len(runs)):  # a space does not end a stretch of runs
            reasons[at] = reasons[at - 1] if reasons[at] is None else reasons[at]
        kept: list[bool] = []
        for reason, stretch in itertools.groupby(zip(reasons, runs, strict=True), lambda p: p[0]):
            texts = [run.text for _, run in stretch]
            kept += [self._is_kept(reason or "", "".join(texts).strip(), warn)] * len(texts)
        shows = any(not run.is_hidden and run.text.strip() for run in runs)
        return [
            Treatment.APART if shows and run.is_hidden and not is_kept
            else Treatment.KEPT if is_kept and run.text.strip()
            else Treatment.PROSE
            for run, is_kept in zip(runs, kept, strict=True)
        ]  # fmt: skip

    def _reason(self, run: Run) -> str:
        """Why the run may have to be kept, or the empty string."""
        if is_code_or_citation(run):
            return "style"
        if is_fixed_width(run) and not self._survey.is_typed:
            return "font"
        if (marked := run.language) and all(
            is_other_language(marked, own) for own in self._own_by_marks()
        ):
            return _OTHER_LANGUAGE + base(marked)
        return ""

    def _own_by_marks(self) -> Iterable[str]:
        yield from filter(None, (self._source, self._default_language))
        if self._survey.commonest_language:
            yield self._survey.commonest_language

    def _is_kept(self, reason: str, text: str, warn: Callable[[str], None]) -> bool:
        if not reason or not LETTER.search(text):
            return False
        if reason == "font" and _reads_as_prose(text):
            warn(
                f"{quoted(text)} was not translated, because its fixed-width font marks it as code."
            )
        if reason.startswith(_OTHER_LANGUAGE):
            marked = reason.removeprefix(_OTHER_LANGUAGE)
            if not self._is_in(marked, text):
                return False
            name = language_name(marked)
            warn(f"{quoted(text)} was not translated, because it is marked as {name}.")
        return True

    def _is_in(self, marked: str, text: str) -> bool:
        """Whether the text is far likelier to be in that language than in the document's own."""
        with contextlib.suppress(Unavailable):  # without the identifier, no mark is trusted
            scores = likelihoods(text[:_SAMPLE])
            if (own := self._own_language) in scores:
                return scores.get(marked, 0.0) > _ODDS * scores[own]
        return False

    @functools.cached_property
    def _own_language(self) -> str:
        if self._source:
            return base(self._source)
        scores = likelihoods(self._survey.sample)
        return max(scores, key=scores.__getitem__, default="")

    @functools.cached_property
    def _survey(self) -> _Survey:
        languages: Counter[str] = Counter()
        texts: list[str] = []
        size = letters = fixed = fixed_prose = 0
        for paragraph in self._paragraphs():
            runs = [run for run in paragraph if not is_code_or_citation(run)]
            for run in runs:
                languages[base(run.language) if run.language else ""] += len(run.text)
            texts.append(text := "".join(run.text for run in runs))
            in_fixed = "".join(run.text for run in runs if is_fixed_width(run))
            letters, fixed = letters + _letters(text), fixed + _letters(in_fixed)
            fixed_prose += _letters(in_fixed) if _reads_as_prose(in_fixed) else 0
            if (size := size + sum(len(run.text) for run in paragraph) + 1) > _SURVEYED:
                break
        # A handout may be mostly code, and a typed letter may have a heading in another font.
        is_typed = fixed == letters or (2 * fixed > letters and 3 * fixed_prose > fixed)
        step = sum(map(len, texts)) // _SAMPLE + 1
        commonest = max(languages, key=languages.__getitem__, default="")
        return _Survey(is_typed and fixed > 0, commonest, " ".join(texts[::step])[: 2 * _SAMPLE])


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _reads_as_prose(text: str) -> bool:
    words = sum(word.rstrip(",.;:!?").isalpha() for word in text.split())
    return words >= _WORDS_OF_A_SENTENCE and not _SIGN_OF_CODE.search(text.strip())
