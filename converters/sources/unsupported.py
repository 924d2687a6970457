"""Saying what a model is and what to do with it, when no family can convert it."""

import fnmatch
from collections.abc import Mapping, Set
from typing import Any

from ct2serve.converters.recipe.languages import first_few

_FAMILIES = "Marian (OPUS-MT), M2M-100, SMaLL-100, NLLB, mBART, T5 and MADLAD"
_ORIGINAL = "Convert the model that it was made from."
_BY_MODEL_TYPE = {
    "fsmt": (
        "an FSMT model, the port of a fairseq model to transformers, which CTranslate2's "
        "converter cannot read. Convert the fairseq archive that it was ported from, such as "
        "wmt19.en-de.joined-dict.ensemble.tar.gz."
    ),
    "indictrans": (
        "an IndicTrans model, which needs its own code to load, and its own script conversion "
        "and language tags around every sentence. ct2serve does neither. For these languages, "
        "use an OPUS-MT, M2M-100, NLLB or MADLAD model."
    ),
    "nllb-moe": (
        "NLLB's mixture-of-experts model, which CTranslate2 cannot run. Use a dense one, such as "
        "facebook/nllb-200-3.3B."
    ),
}
_BY_FILE = {
    "*.intgemm*.bin": (
        "Marian weights packed for Bergamot or Firefox (intgemm), which CTranslate2 cannot read. "
        "Convert the .npz file of the teacher model."
    ),
    "*.gguf": f"a GGUF model for llama.cpp, which CTranslate2 cannot read. {_ORIGINAL}",
    "*.onnx": f"an ONNX export, which CTranslate2 cannot read. {_ORIGINAL}",
    "ckpt-*.index": (
        "a TensorFlow checkpoint. If it is from OpenNMT-tf, run ct2-opennmt-tf-converter on it, "
        "then convert the folder that this writes."
    ),
}


def by_config(config: Mapping[str, Any]) -> str:
    """What a Hugging Face model of another type is, as the end of a sentence."""
    kind = str(config.get("model_type"))
    if known := _BY_MODEL_TYPE.get(kind.lower()):
        return known
    classes = " ".join(map(str, config.get("architectures") or ()))
    if "CausalLM" in classes or "LMHead" in classes:
        return (
            f"a decoder-only language model (type {kind!r}). ct2serve serves encoder-decoder "
            f"translation models: {_FAMILIES}. Serve this one with a server for language models."
        )
    return (
        f"a model of type {kind!r}, which is not among the translation models that ct2serve "
        f"converts from Hugging Face: {_FAMILIES}. Decoder-only models are not served. An encoder "
        "can become a checker if it has sentence-transformers' modules.json."
    )


def adapter(config: Mapping[str, Any]) -> str:
    """What a PEFT adapter is, as the end of a sentence. `config` is its adapter_config.json."""
    kind = str(config.get("peft_type") or "LORA").replace("LORA", "LoRA")
    base = config.get("base_model_name_or_path") or "another model"
    return (
        f"a {kind} adapter, which holds only changes to the weights of {base}. Merge the two with "
        "peft's merge_and_unload(), save the result and its tokenizer with save_pretrained(), "
        "and convert that folder."
    )


def by_files(names: Set[str]) -> str | None:
    """What a model is, as the end of a sentence, if its file names show an unsupported format."""
    return next((what for name, what in _BY_FILE.items() if fnmatch.filter(names, name)), None)


def listing(names: Set[str]) -> str:
    """The files that were found, for a message."""
    return first_few(sorted(name for name in names if not name.startswith("."))) or "nothing"
