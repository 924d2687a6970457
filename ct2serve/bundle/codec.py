"""Applying a token recipe: from text to the exact tokens that a model expects, and back."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.recipe import Recipe
from ct2serve.bundle.stamp import Languages
from ct2serve.bundle.tokenizers import Tokenizer, for_language, load_subwords
from ct2serve.bundle.vocabulary import SpecialTokens, read_special_tokens, read_vocabulary
from ct2serve.bundle.weights import read_header


@dataclass(frozen=True)
class Codec:
    """Turns text into one model's input tokens, and its output into text, for one language pair."""

    source: str
    target: str
    source_tokenizer: Tokenizer
    target_tokenizer: Tokenizer
    source_vocabulary: frozenset[str]
    target_vocabulary: frozenset[str]
    special: SpecialTokens
    before: tuple[str, ...]
    after: tuple[str, ...]
    target_prefix: tuple[str, ...]
    control: frozenset[str]  # tokens that are removed from the output, such as language tokens
    pretokenized: bool

    @property
    def overhead(self) -> int:
        """Positions that every input spends on tokens other than its own pieces."""
        added = self.special.runtime_adds_start + self.special.runtime_adds_end
        return len(self.before) + len(self.after) + added

    def pieces(self, text: str) -> list[str]:
        return self.source_tokenizer.encode(text)

    def frame(self, pieces: Sequence[str]) -> list[str]:
        """The model's whole input for a sentence of these pieces."""
        return [*self.before, *pieces, *self.after]

    def unknown(self, pieces: Sequence[str]) -> list[str]:
        """The pieces that CTranslate2 would silently read as its unknown token."""
        return [piece for piece in pieces if piece not in self.source_vocabulary]

    def content(self, tokens: Sequence[str]) -> list[str]:
        """The model's output without its control tokens."""
        return [token for token in tokens if token not in self.control]

    @property
    def echoed_prefix(self) -> int:
        """How many tokens of the target prefix come back at the head of the output."""
        return max(len(self.target_prefix) - (not self.special.runtime_starts_decoder), 0)

    def decode(self, tokens: Sequence[str]) -> str:
        """The text of an output, without the target prefix at its head."""
        echo = self.target_prefix[len(self.target_prefix) - self.echoed_prefix :]
        start = len(echo) if tuple(tokens[: len(echo)]) == echo else 0
        return self.target_tokenizer.decode(self.content(tokens[start:]))


class Codecs:
    """The codecs of one model folder. They share its vocabularies and tokenizers.

    Every file is read by the constructor. A pickled copy in another process therefore still matches
    the loaded weights, even if the folder has changed since.
    """

    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self._recipe = recipe
        self._special = read_special_tokens(folder, read_header(folder))
        self._source_vocabulary = frozenset(read_vocabulary(folder, "source"))
        target = frozenset(read_vocabulary(folder, "target"))
        shared = target == self._source_vocabulary
        self._target_vocabulary = self._source_vocabulary if shared else target
        sides = (recipe.source_tokenizer, recipe.target_tokenizer)
        specs = {spec.model_dump_json(): spec for spec in sides}
        self._subwords = {key: load_subwords(spec, folder) for key, spec in specs.items()}
        markers = (self._special.start, self._special.end, "<pad>", "<blank>")
        self._control = frozenset((*markers, *recipe.language_tokens.values()))
        self._make_caches()

    def _make_caches(self) -> None:
        self._tokenizers: dict[tuple[str, str], Tokenizer] = {}
        self.for_pair = functools.lru_cache(maxsize=1024)(self._for_pair)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_tokenizers": None, "for_pair": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._make_caches()

    def close(self) -> None:
        """Free the vocabularies and tokenizers now. The garbage collector may never do it."""
        self.for_pair.cache_clear()
        self._tokenizers.clear()
        self._subwords.clear()
        self._source_vocabulary = self._target_vocabulary = frozenset()

    def check(self, languages: Languages) -> None:
        """Refuse a recipe with a token that the vocabulary lacks: it would be read as unknown."""
        recipe = self._recipe
        sources, targets = languages.sources, languages.targets
        for pair in [*((s, targets[0]) for s in sources), *((sources[0], t) for t in targets)]:
            for tokens, known in (
                (recipe.source_prefix + recipe.source_suffix, self._source_vocabulary),
                (recipe.target_prefix, self._target_vocabulary),
            ):
                if missing := set(recipe.fill(tokens, *pair)) - known:
                    raise UserError(
                        f"Its token recipe needs {min(missing)!r}, which its vocabulary lacks."
                    )

    def _for_pair(self, source: str, target: str) -> Codec:
        recipe = self._recipe
        reader = self._tokenizer("source_tokenizer", source)
        phrase = recipe.task_phrases.get(source, {}).get(target, "")
        return Codec(
            source=source,
            target=target,
            source_tokenizer=reader,
            target_tokenizer=self._tokenizer("target_tokenizer", target),
            source_vocabulary=self._source_vocabulary,
            target_vocabulary=self._target_vocabulary,
            special=self._special,
            before=(*recipe.fill(recipe.source_prefix, source, target), *reader.encode(phrase)),
            after=recipe.fill(recipe.source_suffix, source, target),
            target_prefix=recipe.fill(recipe.target_prefix, source, target),
            control=self._control,
            pretokenized=recipe.source_tokenizer.type == "none",
        )

    def _tokenizer(self, side: str, language: str) -> Tokenizer:
        spec = getattr(self._recipe, side)
        key = (spec.model_dump_json(), language if spec.moses or spec.normalize else "")
        if key not in self._tokenizers:
            self._tokenizers[key] = for_language(self._subwords[key[0]], spec, language)
        return self._tokenizers[key]
