"""What the pipeline is told about a text, apart from the text itself."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

from ct2serve.bundle.codec import Codec
from ct2serve.bundle.stamp import CheckerScale
from ct2serve.text.memory import Memory
from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.ranges import Range
from ct2serve.text.steps import Decoding
from ct2serve.text.unit import Count

SiteGenerator = Literal["docusaurus", "hugo", "mkdocs", "mkdocs-attr-list", "vitepress"]


@dataclass(frozen=True, kw_only=True)
class TextOptions:
    """The options of a request that the pipeline reads.

    A field that is added here is also a field of the core's `Options`, and so a part of the
    cache's key. Every value must therefore be hashable.
    """

    split_sentences: bool = True
    join_lines: bool = False  # a single line end inside a sentence is no boundary
    split_lines: bool = False  # in HTML and XML too, a line end ends a sentence
    alternatives: int = 0
    segments: bool = False  # the caller wants the segments, and so their scores
    quality: bool = False  # the checker judges every segment, and not only the doubtful ones
    ignore_tags: frozenset[str] = frozenset()  # elements that stay as they are, in HTML and XML
    splitting_tags: frozenset[str] = frozenset()  # elements that always end a sentence
    non_splitting_tags: frozenset[str] = frozenset()  # elements that never end a sentence
    outline_detection: bool = True  # if false, only `splitting_tags` end a sentence in XML
    translate_attributes: bool = False  # also translate `alt`, `title` and their like in HTML
    site_generator: SiteGenerator | None = None  # of Markdown; by default, what a page shows
    final_target: str | None = None  # in a pivot's first step, the language whose plurals count
    first_source: str | None = None  # on a pivot's second hop, the source of the first
    memory_languages: tuple[str, str] | None = None  # source and target, as the request names them
    follows_memory: bool = False  # on a pivot's second hop, the first may have used a memory


@dataclass(frozen=True)
class Checker:
    """What the pipeline needs of a checker that knows both of a text's languages."""

    codec: Codec
    max_tokens: int
    scale: CheckerScale
    doubt_below: float  # a sentence is checked if the model's own score for it is lower
    warn_below: float  # the quality under which a translation has changed its meaning


@dataclass(frozen=True)
class Task(TextOptions):
    """All that the pipeline needs to translate a text: a request's options, and its model."""

    codec: Codec
    max_source_tokens: int  # the model's hard limits, control tokens included
    max_target_tokens: int
    decoding: Decoding  # the beam and penalties in force; the pipeline sets the rest
    max_html_depth: int = 256
    glossary: Glossary | None = None
    memory: Memory | None = None
    checker: Checker | None = None
    checker_is_down: bool = False  # one is configured, and cannot be used now
    numeric_masks: bool = False  # set for one sentence whose placeholders stand for counts
    counted: Count | None = None  # set for one plural form
    code_spellings: Mapping[int, str] | None = None  # set for a unit with codes, for a memory
    wanted: tuple[Range, ...] | None = None  # set for a page of which only these are translated

    @property
    def is_scored(self) -> bool:
        return self.segments or self.alternatives > 0

    def first_decoding(self) -> Decoding:
        """The decoding of a first try, with the scores and alternatives that were asked for."""
        if not self.alternatives:
            needs_scores = self.segments or self.checker
            return self.decoding._replace(scores=True) if needs_scores else self.decoding
        count = self.alternatives + 1
        beam = max(self.decoding.beam_size, count)
        return self.decoding._replace(
            beam_size=beam, hypotheses=count, scores=True, shortlist=False
        )

    def with_alternatives(self, count: int) -> Self:
        return self if count == self.alternatives else replace(self, alternatives=count)

    def with_whole_vocabulary(self) -> Self:
        """For a second try or a glossary's term, which may need a token that a shortlist lacks."""
        if not self.decoding.shortlist:
            return self
        return replace(self, decoding=self.decoding._replace(shortlist=False))
