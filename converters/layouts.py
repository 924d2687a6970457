"""How multilingual models spell their language tokens, and where they expect them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import langcodes

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.origin import ConvertOptions
from ct2serve.bundle.stamp import Languages
from ct2serve.converters import languages
from ct2serve.converters.progress import chose

SOURCE, TARGET, END = "{source}", "{target}", "</s>"
FLAGS = {"source_prefix", "source_suffix", "target_prefix"}


@dataclass(frozen=True)
class Layout:
    pattern: str = "(?!)"  # of a language token; its group is the model's name for the language
    source_prefix: tuple[str, ...] = ()
    source_suffix: tuple[str, ...] = ()
    target_prefix: tuple[str, ...] = ()

    def tokens(self, vocabulary: Iterable[str]) -> dict[str, str]:
        """Each language token, by the model's name for the language."""
        matches = filter(None, map(re.compile(self.pattern).fullmatch, vocabulary))
        return {match[1]: match[0] for match in matches}

    def name(self, token: str) -> str:
        (name,) = self.tokens([token])
        return name

    def with_flags(self, options: ConvertOptions) -> "Layout":
        parts = {name: getattr(self, name) for name in FLAGS}
        parts |= {
            n: tuple(text.split()) for n in FLAGS if (text := getattr(options, n)) is not None
        }
        return Layout(self.pattern, **parts)

    def recipe_fields(self, language_tokens: dict[str, str] | None = None) -> dict[str, Any]:
        source = " ".join([*self.source_prefix, "TEXT", *self.source_suffix])
        chose(
            "model input", source, f"output begins with: {' '.join(self.target_prefix) or 'TEXT'}"
        )
        fields = {name: getattr(self, name) for name in FLAGS}
        return fields | {"language_tokens": language_tokens or {}}

    def offer(
        self,
        options: ConvertOptions,
        vocabulary: Iterable[str],
        sources: Sequence[str] = (),
        targets: Sequence[str] = (),
    ) -> tuple[tuple[Languages, ...], dict[str, Any]]:
        """The stamp's languages and the recipe's tokens.

        `sources` and `targets`, in the model's own names, apply where no flag does.
        """
        if not (tokens := self.tokens(vocabulary)):
            raise UserError(
                "The model's vocabulary has none of the language tokens of its family, so its "
                "tokenizer files are incomplete or belong to another model."
            )
        tagged_source = SOURCE in self.source_prefix + self.source_suffix
        if not tagged_source:  # then the model reads whatever it was trained on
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
        return languages.report((group,)), self.recipe_fields(by_code)


MARIAN = Layout(r">>(\w+)<<", (TARGET,), (END,))
M2M_100 = Layout(r"__([a-z]{2,3}(?:_[A-Za-z]+)?)__", (SOURCE,), (END,), (TARGET,))
NLLB = Layout(r"([a-z]{3}_[A-Z][a-z]{3})", (SOURCE,), (END,), (TARGET,))
NLLB_LEGACY = Layout(NLLB.pattern, (), (END, SOURCE), (TARGET,))
MBART_50 = Layout(r"\[?([a-z]{2}_[A-Z]{2})\]?", (SOURCE,), (END,), (TARGET,))
MBART_25 = Layout(MBART_50.pattern, (), (END, SOURCE), (TARGET,))  # the target starts the decoder


def madlad(vocabulary: Sequence[str], lead: Sequence[str]) -> Layout | None:
    """`lead` is what SentencePiece puts before a tag at the start of a text."""
    tags = Layout(r"<2([a-z]{2,3}(?:_\w+)?)>").tokens(vocabulary)
    names = [name for name in tags if langcodes.tag_is_valid(name)]
    return Layout(f"<2({'|'.join(names)})>", (*lead, TARGET), (END,)) if names else None
