"""Rebuilding a SentencePiece model from tokenizer.json, which is all that transformers 5 saves."""

import base64
import re
from collections.abc import Mapping
from typing import Any

_BYTE = re.compile(r"<0x[0-9A-F]{2}>")


def is_plain_unigram(saved: Mapping[str, Any]) -> bool:
    """Whether the tokenizer is a Unigram model that does nothing which SentencePiece would not."""
    normalizer, splitter = saved["normalizer"] or {}, saved["pre_tokenizer"] or {}
    splitters = {part.get("type") for part in splitter.get("pretokenizers", [splitter])}
    return (
        saved["model"].get("unk_id") is not None
        and splitters - {"WhitespaceSplit"} == {"Metaspace"}
        and all(map(_sentencepiece_does, normalizer.get("normalizers", [normalizer])))
        and all(token["special"] for token in saved["added_tokens"])
    )


def _sentencepiece_does(normalizer: Mapping[str, Any]) -> bool:
    """It applies a table of characters, strips the text's ends, and joins runs of spaces."""
    joins_spaces = normalizer.get("pattern") == {"Regex": " {2,}"}
    return joins_spaces or normalizer.get("type") in (None, "Precompiled", "Strip")


def sentencepiece_model(saved: Mapping[str, Any]) -> bytes:
    """The model file's bytes. Raises ValueError if the tokenizer is not from SentencePiece."""
    from sentencepiece import sentencepiece_model_pb2

    model = saved["model"]
    if "Metaspace" not in str(saved["pre_tokenizer"]):
        raise ValueError("it does not mark words as SentencePiece does")
    proto = sentencepiece_model_pb2.ModelProto()
    trainer, kinds = proto.trainer_spec, proto.SentencePiece
    if "unk_id" in model:  # Unigram; old files name no type
        pieces, unknown = model["vocab"], model["vocab"][model["unk_id"]][0]
    else:
        # SentencePiece makes the merge whose result scores highest, so scores follow the order.
        trainer.model_type = trainer.BPE
        merges = ["".join(m.split(" ") if isinstance(m, str) else m) for m in model["merges"]]
        ranks = {piece: rank for rank, piece in reversed(list(enumerate(merges)))}
        pieces = [(piece, -ranks.get(piece, len(merges))) for piece in model["vocab"]]
        unknown = model["unk_token"]
    trainer.byte_fallback = bool(model.get("byte_fallback"))
    special = {token["content"] for token in saved["added_tokens"] if token["special"]}
    for piece, score in dict(pieces).items():
        kind = kinds.CONTROL if piece in special else kinds.NORMAL
        if piece == unknown:
            kind = kinds.UNKNOWN
        elif trainer.byte_fallback and _BYTE.fullmatch(piece):
            kind = kinds.BYTE
        proto.pieces.add(piece=piece, score=score, type=kind)
    normalizer = saved["normalizer"] or {}
    for part in normalizer.get("normalizers", [normalizer]):
        if table := part.get("precompiled_charsmap"):
            proto.normalizer_spec.precompiled_charsmap = base64.b64decode(table)
    return bytes(proto.SerializeToString())
