"""The transforms that OpenNMT-py and Eole apply to text in training, as a token recipe."""

import ast
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ct2serve.bundle.convert_options import flag
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.bundle.tokenizers import load_tokenizer
from ct2serve.converters.job import Job
from ct2serve.converters.progress import say
from ct2serve.converters.recipe import languages, layouts, subwords

TOKENIZERS = {"sentencepiece": "sentencepiece", "bpe": "bpe", "pyonmttok": "onmt_tokenize"}

_AFFIXES = {
    "source_prefix": "src_prefix",
    "source_suffix": "src_suffix",
    "target_prefix": "tgt_prefix",
}


def corpora_of(opt: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The training corpora, each with its transforms. OpenNMT-py 1 has neither."""
    data = opt["data"] if isinstance(opt.get("data"), dict) else {}
    corpora = [corpus for name, corpus in data.items() if name != "valid"] or [{}]
    return [c | {"transforms": c.get("transforms") or opt.get("transforms") or []} for c in corpora]


def tokenizers_of(
    job: Job, opt: Mapping[str, Any], transforms: Sequence[str], vocabularies: Sequence[list[str]]
) -> subwords.TokenizerPair:
    """Find the tokenizers. The checkpoint records their kind and options, but not their files."""
    kind = next((kind for kind, name in TOKENIZERS.items() if name in transforms), None)
    recorded: dict[str, Any] = {"tokenizer": kind, "normalize": "normalize" in transforms or None}
    if kind == "pyonmttok":
        for key, side in (("tokenizer_options", "src"), ("target_tokenizer_options", "tgt")):
            value = opt.get(f"{side}_onmttok_kwargs") or {"mode": "none"}
            recorded[key] = json.dumps(ast.literal_eval(value) if isinstance(value, str) else value)
    if opt.get("src_subword_vocab") and opt.get("src_vocab_threshold"):
        say("Warning: training filtered subwords by src_subword_vocab, and the bundle does not.")
    flags = job.options
    if flags.tokenizer in (None, kind):
        unset = {key: value for key, value in recorded.items() if getattr(flags, key) is None}
        flags = flags.model_copy(update=unset)
    whole_words = kind == "pyonmttok" and opt.get("src_subword_type", "none") == "none"
    sides = (vocabularies[0], vocabularies[1])
    return subwords.find_tokenizers(flags, job.folders, sides, whole_words)


def layout_of(
    job: Job,
    corpora: Sequence[Mapping[str, Any]],
    tokenizers: Sequence[TokenizerSpec],
    vocabularies: Sequence[list[str]],
) -> layouts.Layout:
    """The tokens that training's prefix and suffix transforms added. Serving must add them too."""
    parts: dict[str, Any] = {}
    order = corpora[0]["transforms"]
    for name, key in _AFFIXES.items():
        transform = key.partition("_")[2]
        texts = {(c.get(key) or "") if transform in c["transforms"] else "" for c in corpora}
        if len(texts) > 1 and getattr(job.options, name) is None:
            found = languages.first_few(map(repr, sorted(texts)))
            raise UserError(
                f"The training corpora differ in {key}: {found}."
                f" Pass the tokens for this language pair as {flag(name)}."
            )
        text, side = texts.pop(), name == "target_prefix"
        if transform not in order:
            continue
        # A tokenizer runs after this transform, so the affix was tokenised along with the text.
        if {*order[order.index(transform) :]} & {*TOKENIZERS.values()}:
            parts[name] = tuple(load_tokenizer(tokenizers[side], Path(), "en").encode(text))
        else:  # OpenNMT-py 3.5 makes an empty affix an empty token, and the model learns it
            parts[name] = tuple(text.split(" ") if "" in vocabularies[side] else text.split())
    return layouts.Layout(**parts)
