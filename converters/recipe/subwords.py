"""Finding the tokenizer that a vocabulary was made with.

A checkpoint rarely records it. File names only suggest candidates; the choice goes by how much
of the vocabulary each one can produce.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ct2serve.bundle.convert_options import ConvertOptions
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.file_kinds import PLAIN_TEXT
from ct2serve.bundle.files import require_file
from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.bundle.tokenizers.bpe import Bpe
from ct2serve.bundle.tokenizers.spm import SentencePiece
from ct2serve.converters.progress import chose

FILE_FLAGS = {
    "tokenizer", "sentencepiece_model", "target_sentencepiece_model", "bpe_codes",
    "target_bpe_codes", "tokenizer_options", "target_tokenizer_options",
}  # fmt: skip
_SWITCHES = {"moses", "split_dashes", "escape", "lowercase", "normalize"}
FLAGS = FILE_FLAGS | _SWITCHES

TokenizerPair = tuple[TokenizerSpec, TokenizerSpec]  # the source's and the target's
SubwordKind = Literal["sentencepiece", "bpe"]

_NAMES: dict[SubwordKind, re.Pattern[str]] = {
    "sentencepiece": re.compile(r"\.(model|spm)$", re.IGNORECASE),
    "bpe": re.compile(r"code|bpe", re.IGNORECASE),
}
_NAMES_OF_SIDE = {  # OPUS-MT's and quickmt's
    "source": ("source.spm", "src.spm.model"),
    "target": ("target.spm", "tgt.spm.model"),
}
_FLAG: dict[SubwordKind, str] = {"sentencepiece": "sentencepiece-model", "bpe": "bpe-codes"}
_LARGEST_FILE = 64 * 2**20  # corpora are often named *.bpe too
_LEAST_FIT = 0.6
_TIE = 0.02
_FILLER = re.compile(r"madeupword\d+|<.+>|__\w+__|\[\w+\]|>>\w+<<|｟.+｠|[a-z]{2,3}_[A-Z]\w+")
_ENTITIES = ("&apos;", "&quot;", "&amp;")
# Punctuation attached to a word, which shows that the text was not split by a word tokenizer.
_GLUED = re.compile(r"[^\W\d]{2}[,?!]$", re.MULTILINE)
_JOINER = "￭"
_LEAST_KNOWN = 0.5
_PLAIN = dict(zip("“”„«»‘’‚–—", '"""""\'\'\'--', strict=True))


@dataclass(frozen=True)
class _Candidate:
    """A file that may be the model's tokenizer, and the pieces that it can make."""

    kind: SubwordKind
    path: Path
    pieces: frozenset[str]

    @classmethod
    def load(cls, kind: SubwordKind, path: Path) -> "_Candidate":
        if kind == "bpe":  # they have no usual name, which would say what the file must be
            require_file(path, "BPE codes file", PLAIN_TEXT)
        pieces = (Bpe(path) if kind == "bpe" else SentencePiece(path)).pieces()
        return cls(kind, path, frozenset(map(_bare, pieces)))

    def fit(self, vocabulary: Sequence[str]) -> float:
        """The share of the vocabulary's longer tokens that this tokenizer makes."""
        tokens = [bare for token in vocabulary if len(bare := _bare(token)) > 1]
        pieces = self.pieces
        if any(_JOINER in token for token in vocabulary):  # pyonmttok drops the word mark
            pieces = frozenset(piece.lstrip("▁") for piece in pieces)
        return sum(token in pieces for token in tokens) / len(tokens) if tokens else 1.0


def _bare(token: str) -> str:
    return token.removesuffix("@@").strip(_JOINER)


def require_known(spec: TokenizerSpec, vocabulary: Sequence[str]) -> None:
    """Refuse a tokenizer that came with a model, if the model lacks most of what it makes."""
    if spec.type not in ("sentencepiece", "bpe"):
        return
    ((field, name),) = spec.files.items()
    found = _Candidate.load("bpe" if field == "codes" else "sentencepiece", Path(name))
    pieces = {piece for piece in found.pieces if len(piece) > 1}
    known = len(pieces & set(map(_bare, vocabulary))) / max(len(pieces), 1)
    if known < _LEAST_KNOWN:
        raise UserError(
            f"{name} is not this model's tokenizer: the vocabulary has only {known:.0%} of its "
            "pieces. Get the model's files again."
        )


def plain_punctuation(spec: TokenizerSpec, vocabulary: Sequence[str]) -> TokenizerSpec:
    """Curly quotes and long dashes become plain ones, where the model could not read them."""
    known = set(vocabulary)
    table = {mark: plain for mark, plain in _PLAIN.items() if mark not in known and plain in known}
    return spec.model_copy(update={"replace": table})


def with_flags(
    options: ConvertOptions,
    folders: Sequence[Path],
    own: TokenizerPair,
    source_vocabulary: Sequence[str],
    target_vocabulary: Sequence[str] | None = None,
) -> TokenizerPair:
    """The tokenizers that came with a model, changed as the flags say. They must fit the model."""
    vocabularies = (source_vocabulary, target_vocabulary or source_vocabulary)
    kind, files = _asked_kind(options), _given_files(options)
    other_kind = kind not in (None, own[0].type) and not files[0]
    if other_kind or options.tokenizer_options or options.tokenizer == "pyonmttok":
        return find_tokenizers(options, folders, vocabularies)
    switches = {name: value for name in _SWITCHES if (value := getattr(options, name)) is not None}
    specs = []
    for spec, path, vocabulary in zip(own, files, vocabularies, strict=True):
        if path:
            file = {"model": None, "codes": None, "codes" if kind == "bpe" else "model": str(path)}
            spec = spec.model_copy(update={"type": kind, **file})
        require_known(spec, vocabulary)
        specs.append(spec.model_copy(update=switches))
    return specs[0], specs[1]


def _given_files(options: ConvertOptions) -> tuple[Path | None, Path | None]:
    source = options.sentencepiece_model or options.bpe_codes
    return source, options.target_sentencepiece_model or options.target_bpe_codes or source


def find_tokenizers(
    options: ConvertOptions,
    folders: Sequence[Path],
    vocabularies: tuple[Sequence[str], Sequence[str]],
    whole_words: bool = False,
) -> TokenizerPair:
    """The source and target tokenizers, with absolute file names. Prints each choice."""
    kind = _asked_kind(options)
    if kind == "none":
        chose("tokenizer", "none", "clients must send tokenised text")
        return TokenizerSpec(type="none"), TokenizerSpec(type="none")
    onmt = _onmt_settings(options, vocabularies[0])
    if onmt and whole_words:
        return onmt
    given, given_target = _given_files(options)
    words = [[t for t in tokens if not _FILLER.fullmatch(t)] for tokens in vocabularies]
    unreadable: list[str] = []
    found = [] if given else list(_candidates(folders, kind, unreadable))
    specs = []
    for side, path, vocabulary in zip(
        ("source", "target"), (given, given_target), words, strict=True
    ):
        candidates = [_Candidate.load(kind, path)] if kind and path else found
        # Where a pair of files shares one vocabulary, only their names tell them apart.
        named = [c for c in found if c.path.name.lower() in _NAMES_OF_SIDE[side] and not path]
        candidates = named or candidates
        if not candidates:
            raise UserError(
                f"No tokenizer file is in {' or '.join(map(str, folders))}. Pass "
                "--sentencepiece-model FILE or --bpe-codes FILE. If you were given none, pass "
                "--tokenizer none and send text that is already tokenised."
                + "".join(f"\nPassed over: {reason}" for reason in unreadable)
            )
        if named:
            require_known(TokenizerSpec(type="sentencepiece", model=str(named[0].path)), vocabulary)
        best = named[0] if named else _best(candidates, vocabulary, side)
        chose(f"{side} subwords", f"{best.kind}, {best.path}", _flag(best.kind, side))
        if onmt:
            file = {"codes" if best.kind == "bpe" else "model": str(best.path)}
            specs.append(onmt[side == "target"].model_copy(update=file))
            continue
        specs.append(_spec(best, options, vocabulary, [*words[0], *words[1]]))
        chose(f"{side} words", _describe(specs[-1]), _WORD_FLAGS)
    return specs[0], specs[1]


_WORD_FLAGS = "--[no-]moses, --[no-]split-dashes, --[no-]escape, --[no-]lowercase"


def _onmt_settings(options: ConvertOptions, vocabulary: Sequence[str]) -> TokenizerPair | None:
    """The pyonmttok settings of both sides, without a subword model, or None if it is not used.

    They must come from the flags, because a vocabulary does not show the tokenizer's mode.
    """
    example = """--tokenizer-options '{"mode": "aggressive", "joiner_annotate": true}'"""
    if not options.tokenizer_options:
        if options.tokenizer == "pyonmttok" or any(_JOINER in token for token in vocabulary):
            raise UserError(
                "The vocabulary is from the OpenNMT tokenizer. Pass the settings that it was "
                f"made with, as in {example}."
            )
        return None
    specs = []
    for side, text in (
        ("source", options.tokenizer_options),
        ("target", options.target_tokenizer_options or options.tokenizer_options),
    ):
        try:
            settings = dict(json.loads(text))
            mode = settings.pop("mode", "conservative")
            spec = TokenizerSpec(type="pyonmttok", mode=mode, options=settings)
        except (ValueError, TypeError):
            raise UserError(f"{text!r:.80} is not a JSON object, as in {example}.") from None
        # A bundle must not depend on a file outside it, nor let a checkpoint name one.
        if paths := [name for name in settings if name.endswith("_path")]:
            raise UserError(f"{paths[0]}: give files as --sentencepiece-model or --bpe-codes.")
        specs.append(spec.model_copy(update={"normalize": bool(options.normalize)}))
        chose(f"{side} words", f"pyonmttok, {text}", "--tokenizer-options")
    return specs[0], specs[1]


def _asked_kind(options: ConvertOptions) -> SubwordKind | Literal["none"] | None:
    kinds: set[SubwordKind | Literal["none"]] = set()
    if options.tokenizer and options.tokenizer != "pyonmttok":
        kinds.add(options.tokenizer)
    if options.sentencepiece_model or options.target_sentencepiece_model:
        kinds.add("sentencepiece")
    if options.bpe_codes or options.target_bpe_codes:
        kinds.add("bpe")
    if len(kinds) > 1:
        names = " and ".join(sorted(map(str, kinds)))
        raise UserError(f"The flags name two kinds of tokenizer, {names}. Choose one.")
    if kinds == {"none"} and (options.moses or options.lowercase):
        raise UserError("--tokenizer none leaves the text as it is: drop --moses and --lowercase.")
    return kinds.pop() if kinds else None


def _candidates(
    folders: Sequence[Path], only: SubwordKind | None, unreadable: list[str]
) -> Iterator[_Candidate]:
    for path in (path for folder in folders for path in sorted(folder.glob("[!.]*"))):
        for kind, name in _NAMES.items():
            named = only in (None, kind) and name.search(path.name)
            if named and path.is_file() and path.stat().st_size <= _LARGEST_FILE:
                try:
                    yield _Candidate.load(kind, path)
                except UserError as error:
                    unreadable.append(str(error))


def _best(candidates: Sequence[_Candidate], vocabulary: Sequence[str], side: str) -> _Candidate:
    ranked = sorted(((c.fit(vocabulary), c) for c in candidates), key=lambda pair: -pair[0])
    fit, best = ranked[0]
    if fit < _LEAST_FIT:
        raise UserError(
            f"{best.path} is not this model's {side} tokenizer: it makes only {fit:.0%} of the "
            f"{side} vocabulary's tokens. Pass the right file as {_flag('sentencepiece', side)} "
            f"or {_flag('bpe', side)}, or pass --tokenizer none and send tokenised text."
        )
    # Two files with the same pieces are one tokenizer, and need no choice.
    if rivals := [
        str(c.path) for score, c in ranked if fit - score < _TIE and c.pieces != best.pieces
    ]:
        raise UserError(
            f"{best.path} and {', '.join(rivals)} all fit the {side} vocabulary. "
            f"Name the one that the model was trained with: {_flag(best.kind, side)} FILE."
        )
    return best


def _spec(
    found: _Candidate, options: ConvertOptions, vocabulary: Sequence[str], both: Sequence[str]
) -> TokenizerSpec:
    """The vocabulary shows whether Moses and lower-casing were used, unless a flag says."""

    def pick(flag: bool | None, evidence: bool) -> bool:
        return evidence if flag is None else flag

    text = "\n".join(both)
    dashes = "@-@" in text
    entities = any(entity in text for entity in _ENTITIES)
    letters = "".join(vocabulary)
    tokenised = found.kind == "bpe" and len(_GLUED.findall(text)) <= len(both) / 500
    moses = pick(options.moses, tokenised or dashes or entities)
    return TokenizerSpec(
        type=found.kind,
        model=str(found.path) if found.kind == "sentencepiece" else None,
        codes=str(found.path) if found.kind == "bpe" else None,
        moses=moses,
        split_dashes=not moses or pick(options.split_dashes, dashes),
        escape=not moses or pick(options.escape, entities or not re.search("['\"&]", text)),
        lowercase=pick(options.lowercase, letters.islower()),
        normalize=bool(options.normalize),
    )


def _describe(spec: TokenizerSpec) -> str:
    parts = ["no Moses"]
    if spec.moses:
        dashes = "dashes split" if spec.split_dashes else "dashes kept"
        parts = ["Moses", dashes, "escaped" if spec.escape else "not escaped"]
    return ", ".join([*parts, "lower-cased" if spec.lowercase else "case kept"])


def _flag(kind: SubwordKind, side: str) -> str:
    return f"--{'target-' if side == 'target' else ''}{_FLAG[kind]}"
