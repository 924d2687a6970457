"""Which tokens a model expects around a sentence, and how it spells its language tokens."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ct2serve.bundle.convert_options import ConvertOptions
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.language_tags import iso_code
from ct2serve.bundle.recipe import Recipe, TokenizerSpec
from ct2serve.bundle.stamp import Languages
from ct2serve.converters.recipe import languages

SOURCE, TARGET, END = "{source}", "{target}", "</s>"
FLAGS = {"source_prefix", "source_suffix", "target_prefix"}


@dataclass(frozen=True)
class Layout:
    """The part of a token recipe that is not the tokenizer.

    For example, NLLB's layout puts the source language's token before the sentence and the end
    token after it, and makes the output begin with the target language's token. `SOURCE` and
    `TARGET` stand for those language tokens.
    """

    # Matches a language token, and captures the model's name for the language.
    pattern: str = "(?!)"
    source_prefix: tuple[str, ...] = ()
    source_suffix: tuple[str, ...] = ()
    target_prefix: tuple[str, ...] = ()
    language_tokens: Mapping[str, str] = field(default_factory=dict)  # by usual code
    task_phrases: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def __str__(self) -> str:
        source = " ".join([*self.source_prefix, "TEXT", *self.source_suffix])
        return f"{source} -> {' '.join([*self.target_prefix, 'TEXT'])}"

    def names(self, *sides: str) -> bool:
        """Whether the layout holds any of these placeholders, each `SOURCE` or `TARGET`."""
        places = self.source_prefix + self.source_suffix + self.target_prefix
        return any(side in places for side in sides)

    def tokens(self, vocabulary: Iterable[str]) -> dict[str, str]:
        """Each language token, by the model's name for the language."""
        matches = filter(None, map(re.compile(self.pattern).fullmatch, vocabulary))
        return {match[1]: match[0] for match in matches}

    def name(self, token: str) -> str:
        (name,) = self.tokens([token])
        return name

    def with_flags(self, options: ConvertOptions) -> "Layout":
        texts = {name: getattr(options, name) for name in FLAGS}
        given: dict[str, Any] = {n: tuple(t.split()) for n, t in texts.items() if t is not None}
        return replace(self, **given)

    def placed_like(self, other: "Layout") -> "Layout":
        """A copy with the prefixes and the suffix of `other`, and with its own language tokens."""
        return replace(self, **{name: getattr(other, name) for name in FLAGS})

    def recipe(self, tokenizers: tuple[TokenizerSpec, TokenizerSpec]) -> Recipe:
        return Recipe(
            source_tokenizer=tokenizers[0],
            target_tokenizer=tokenizers[1],
            **{name: getattr(self, name) for name in (*FLAGS, "language_tokens", "task_phrases")},
        )

    def offer(
        self,
        options: ConvertOptions,
        vocabulary: Iterable[str],
        sources: Sequence[str] = (),
        targets: Sequence[str] = (),
    ) -> tuple[tuple[Languages, ...], "Layout"]:
        """The stamp's languages, and this layout with the vocabulary's language tokens.

        `sources` and `targets` are the defaults for --source-lang and --target-lang, in the model's
        own names.
        """
        if not (tokens := self.tokens(vocabulary)):
            raise UserError(
                "The model's vocabulary has none of the language tokens of its family, so its "
                "tokenizer files are incomplete or belong to another model."
            )
        tagged_source = self.with_flags(options).names(SOURCE)
        if not tagged_source and (options.source_lang or "").lower() != "all":
            # With no token for the source, the model reads whatever it was trained on.
            sources = languages.listed(options.source_lang) or sources
        codes = languages.usual_codes(tokens)
        reads = [
            codes.get(name) or languages.usual_codes([name])[name]
            for name in (tagged_source and languages.pick(options.source_lang, codes, "source"))
            or sources
            or tokens
        ]
        writes = languages.pick(options.target_lang, codes, "target") or targets or tokens
        group = Languages(
            sources=tuple(dict.fromkeys(reads)), targets=tuple(codes[name] for name in writes)
        )
        by_code = {codes[name]: token for name, token in tokens.items()}
        return languages.report((group,)), replace(self, language_tokens=by_code)


MARIAN = Layout(r">>(\w+)<<", (TARGET,), (END,))
M2M_100 = Layout(r"__([a-z]{2,3}(?:_[A-Za-z]+)?)__", (SOURCE,), (END,), (TARGET,))
SMALL_100 = Layout(M2M_100.pattern, (TARGET,), (END,))
NLLB = Layout(r"([a-z]{3}_[A-Z][a-z]{3})", (SOURCE,), (END,), (TARGET,))
NLLB_LEGACY = Layout(NLLB.pattern, (), (END, SOURCE), (TARGET,))
MBART_50 = Layout(r"\[?([a-z]{2}_[A-Z]{2})\]?", (SOURCE,), (END,), (TARGET,))
MBART_25 = Layout(MBART_50.pattern, (), (END, SOURCE), (TARGET,))  # the target starts the decoder


def madlad(vocabulary: Sequence[str], lead: Sequence[str]) -> Layout | None:
    """MADLAD's layout, or None if the vocabulary has no tag such as <2de>.

    `lead` is what SentencePiece puts before a tag at the start of a text.
    """
    tags = Layout(r"<2([a-z]{2,3}(?:_\w+)?)>").tokens(vocabulary)
    names = [name for name in tags if iso_code(name)]
    return Layout(f"<2({'|'.join(names)})>", (*lead, TARGET), (END,)) if names else None
