"""Tiny sentence encoders with random weights, in sentence-transformers' layout.

A random encoder matches a token with itself and with nothing else, so it can tell translations
only if they share their tokens. The tests therefore measure it on `SAME_EVERYWHERE`.
"""

import json
import sys
from pathlib import Path

CARD = "---\nlanguage:\n- multilingual\n- en\n- de\n- no\nlanguage_bcp47:\n- zh-tw\n---\n"
POSITIONS = 40
SENTENCES = [
    "A man is reading a book",
    "Two children play with their red ball",
    "Where can I buy tickets",
    "The old bridge was built last year",
]
SAME_EVERYWHERE = {"en": SENTENCES, "de": SENTENCES}
_WORDS = sorted({word for text in SENTENCES for word in f"{text} {text.lower()}".split()})
_SIZES = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}


def _word_piece(folder):
    """Only vocab.txt, as older models have it."""
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "[", "]", "SEP", "##s", *_WORDS]
    (folder / "vocab.txt").write_text("\n".join(tokens) + "\n")
    settings = {"tokenizer_class": "BertTokenizer", "do_lower_case": False}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return len(tokens)


def _unigram(folder):
    import transformers

    tokens = ["<s>", "<pad>", "</s>", "<unk>", "▁", *(f"▁{word}" for word in _WORDS), "<mask>"]
    transformers.XLMRobertaTokenizer(vocab=[(t, -1.0) for t in tokens]).save_pretrained(folder)
    return len(tokens)


def make(root, name):
    import torch
    import transformers

    subfolder = "0_Transformer" if name == "distilbert" else ""
    (folder := root / subfolder).mkdir(parents=True)
    size = (_unigram if name == "xlm-roberta" else _word_piece)(folder)
    settings = _SIZES | {"vocab_size": size, "max_position_embeddings": POSITIONS}
    settings["hidden_dim" if name == "distilbert" else "intermediate_size"] = 64
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(name, **settings)
    pooling = {} if name == "distilbert" else {"add_pooling_layer": name == "xlm-roberta"}
    transformers.AutoModel.from_config(config, **pooling).save_pretrained(folder)
    lowercase = {"do_lower_case": name == "distilbert"}
    (folder / "sentence_bert_config.json").write_text(json.dumps(lowercase))
    modules = [
        {"path": subfolder, "type": "sentence_transformers.models.Transformer"},
        {"path": "1_Dense", "type": "sentence_transformers.models.Dense"},
    ]
    (root / "modules.json").write_text(json.dumps(modules))
    (root / "1_Dense").mkdir()
    (root / "1_Dense" / "model.safetensors").write_text("never read")
    (root / "README.md").write_text(CARD)
    (root / "reference.json").write_text("[]")


if __name__ == "__main__":
    for name in sys.argv[2:]:
        make(Path(sys.argv[1], name), name)
