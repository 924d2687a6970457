"""A tiny model of each Hugging Face family, trained and run by transformers itself.

`python -m support.tiny_transformers FOLDER NAME...` writes FOLDER/NAME for each.
"""

import json
import random
import sys
from pathlib import Path

import torch
import transformers

from support.tiny_corpus import (
    COMPARED,
    TRAINING,
    fit,
    lines,
    pieces,
    train_sentencepiece,
    write_reference,
)

BART_SIZE = {
    "d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "encoder_attention_heads": 4,
    "decoder_attention_heads": 4, "encoder_ffn_dim": 64, "decoder_ffn_dim": 64, "dropout": 0.0,
    "attention_dropout": 0.0, "encoder_layerdrop": 0.0, "decoder_layerdrop": 0.0,
    "max_position_embeddings": 64, "scale_embedding": True, "init_std": 0.15,
}  # fmt: skip
T5_SIZE = {
    "d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 1, "num_heads": 4, "dropout_rate": 0.0,
    "feed_forward_proj": "gated-gelu",
}  # fmt: skip
FLORES = ["arb_Arab", "deu_Latn", "eng_Latn", "fra_Latn", "zho_Hans", "zho_Hant"]
PHRASE = "the book: "


def dump(path, data):
    path.write_text(json.dumps(data), encoding="utf-8")


def teach(folder, model, tokenizer, targets, ask):
    """`ask(target)` sets the tokenizer's languages, and gives the text that goes before a
    sentence and the arguments of `generate`."""
    batches = []
    for target in targets:
        before, _ = ask(target)
        for start in range(0, 1400, 28):
            source, wanted = (lines(code, TRAINING[start : start + 28]) for code in ("en", target))
            texts = [before + line for line in source]
            batch = tokenizer(texts, text_target=wanted, padding=True, return_tensors="pt")
            batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
            batches.append(batch)
    rng = random.Random(1)
    fit(model, lambda: model(**rng.choice(batches)).loss, 100 + 50 * len(targets))
    model.generation_config.forced_eos_token_id = None
    model.save_pretrained(folder)

    def answers(limit):
        for target in targets:
            before, options = ask(target)
            for text in lines("en", COMPARED):
                ids = tokenizer(before + text, return_tensors="pt").input_ids
                (output,) = model.generate(ids, num_beams=1, max_new_tokens=limit, **options)
                start = 1 + ("forced_bos_token_id" in options)
                yield {
                    "source": "en",
                    "target": target,
                    "text": text,
                    "tokens": tokenizer.convert_ids_to_tokens(ids[0].tolist()),
                    "translation": tokenizer.decode(output[start:], skip_special_tokens=True),
                }

    write_reference(folder, answers)


def marian(folder):
    """With two targets. Training moves its <pad> row away from zero, as fine-tuning does."""
    source = train_sentencepiece(folder / "source.spm", ["en"])
    target = train_sentencepiece(folder / "target.spm", ["de", "fr"])
    tags = {"de": ">>deu<<", "fr": ">>fra<<"}
    words = dict.fromkeys(pieces(source)[3:] + pieces(target)[3:])
    tokens = ["</s>", "<unk>", *words, *tags.values(), "<pad>"]
    dump(folder / "vocab.json", {token: index for index, token in enumerate(tokens)})
    dump(folder / "tokenizer_config.json", {"source_lang": "en", "target_lang": "mul"})
    tokenizer = transformers.MarianTokenizer.from_pretrained(folder)
    pad = len(tokens) - 1
    ids = {"pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": 0}
    config = transformers.MarianConfig(
        vocab_size=len(tokens), activation_function="swish", **ids, **BART_SIZE
    )
    model = transformers.MarianMTModel(config)
    model.final_logits_bias.normal_(std=0.1)
    if folder.name == "marian_native":
        model.model.decoder.embed_tokens.weight.data[pad] = 0
        model.lm_head.weight.register_hook(lambda grad: grad.index_fill(0, torch.tensor(pad), 0))
    options = {"suppress_tokens": [pad]}
    teach(folder, model, tokenizer, tags, lambda target: (f"{tags[target]} ", options))
    return model, tokens


def marian_native(folder):
    """The weights of a transformers model, under Marian's names and in its file format."""
    import numpy
    import yaml

    model, tokens = marian(folder)
    weights = {name: value.numpy() for name, value in model.model.state_dict().items()}
    arrays = {
        "Wemb": weights["shared.weight"][:-1],
        "decoder_ff_logit_out_b": model.final_logits_bias[:, :-1].numpy(),
    }

    def put(matrix, bias, name):
        arrays[matrix], arrays[bias] = weights[f"{name}.weight"].T, weights[f"{name}.bias"][None]

    for stack in ("encoder", "decoder"):
        ours, theirs = f"{stack}_l1", f"{stack}.layers.0"
        blocks = {"self": "self_attn"} | ({"context": "encoder_attn"} if stack == "decoder" else {})
        for block, name in blocks.items():
            for letter, part in zip("qkvo", ("q", "k", "v", "out"), strict=True):
                scope = f"{ours}_{block}"
                put(f"{scope}_W{letter}", f"{scope}_b{letter}", f"{theirs}.{name}.{part}_proj")
            put(f"{scope}_Wo_ln_scale", f"{scope}_Wo_ln_bias", f"{theirs}.{name}_layer_norm")
        for number in "12":
            put(f"{ours}_ffn_W{number}", f"{ours}_ffn_b{number}", f"{theirs}.fc{number}")
        put(f"{ours}_ffn_ffn_ln_scale", f"{ours}_ffn_ffn_ln_bias", f"{theirs}.final_layer_norm")
    settings = {
        "ffn-activation": "swish", "preprocess": "", "postprocess": "dan", "postprocess-emb": "d",
        "decoder-autoreg": "self-attention", "no-projection": False, "heads": 4,
        "guided-alignment-layer": "last",
    }  # fmt: skip
    config = {"type": "transformer", "enc-depth": 1, "dec-depth": 1}
    config |= {f"transformer-{key}": value for key, value in settings.items()}
    arrays["special:model.yml"] = numpy.frombuffer(yaml.dump(config).encode() + b"\0", "int8")
    for path in folder.iterdir():
        if path.suffix != ".spm" and path.name != "reference.json":
            path.unlink()
    numpy.savez(folder / "opus.npz", **arrays)
    vocabulary = {token: index for index, token in enumerate(tokens[:-1])}
    (folder / "opus.vocab.yml").write_text(yaml.dump(vocabulary, allow_unicode=True), "utf-8")
    description = {"models": ["opus.npz"], "vocabs": ["opus.vocab.yml"] * 2}
    (folder / "decoder.yml").write_text(yaml.dump(description))
    (folder / "README.md").write_text("* source language(s): eng\n* target language(s): deu fra\n")


def tagged(folder, model, tokenizer, codes, token=str):
    def ask(target):
        tokenizer.src_lang, tokenizer.tgt_lang = codes["en"], codes[target]
        return "", {"forced_bos_token_id": tokenizer.convert_tokens_to_ids(token(codes[target]))}

    teach(folder, model, tokenizer, ["de", "fr"], ask)


def m2m100_parts(folder):
    words = pieces(train_sentencepiece(folder / "sentencepiece.bpe.model", model_type="bpe"))
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *sorted(words[3:])]
    dump(folder / "vocab.json", {token: index for index, token in enumerate(tokens)})
    tokenizer = transformers.M2M100Tokenizer.from_pretrained(folder)
    config = transformers.M2M100Config(vocab_size=len(tokens) + 108, **BART_SIZE)
    return transformers.M2M100ForConditionalGeneration(config), tokenizer


def m2m100(folder):
    codes = {code: code for code in ("en", "de", "fr")}
    tagged(folder, *m2m100_parts(folder), codes, "__{}__".format)


def distilled(folder):
    """The target's token goes before the source, and the output has none.

    As in the published repository, only a file of code tells it from M2M-100.
    """
    model, tokenizer = m2m100_parts(folder)

    def without_token(_):
        tokenizer.prefix_tokens, tokenizer.suffix_tokens = [], [tokenizer.eos_token_id]

    def ask(target):
        tokenizer.src_lang = target
        return "", {}

    tokenizer.set_tgt_lang_special_tokens = without_token
    teach(folder, model, tokenizer, ["de", "fr"], ask)
    dump(folder / "tokenizer_config.json", {"tokenizer_class": "M2M100Tokenizer"})
    (folder / "tokenization_small100.py").write_text("raise SystemExit('this must not run')\n")


def nllb(folder):
    """As transformers 5 saves it: with tokenizer.json, and no SentencePiece model."""
    path = folder / "sentencepiece.bpe.model"
    train_sentencepiece(path, model_type="bpe", user_defined_symbols=['"', "-"])
    tokenizer = transformers.NllbTokenizer.from_pretrained(folder, extra_special_tokens=FLORES)
    tokenizer.save_pretrained(folder)
    path.unlink()
    config = transformers.M2M100Config(vocab_size=len(tokenizer) + 2, **BART_SIZE)
    model = transformers.M2M100ForConditionalGeneration(config)
    tagged(folder, model, tokenizer, {"en": "eng_Latn", "de": "deu_Latn", "fr": "fra_Latn"})


def mbart(folder, tokenizer_class):
    """No file names the tokenizer's class, which the stock converter would go by."""
    train_sentencepiece(folder / "sentencepiece.bpe.model")
    tokenizer = tokenizer_class.from_pretrained(folder)
    config = transformers.MBartConfig(
        vocab_size=len(tokenizer), decoder_start_token_id=2, activation_function="relu", **BART_SIZE
    )
    return transformers.MBartForConditionalGeneration(config), tokenizer


def mbart50(folder):
    codes = {"en": "en_XX", "de": "de_DE", "fr": "fr_XX"}
    tagged(folder, *mbart(folder, transformers.MBart50Tokenizer), codes)


def mbart25(folder):
    model, tokenizer = mbart(folder, transformers.MBartTokenizer)

    def ask(target):
        tokenizer.src_lang, tokenizer.tgt_lang = "en_XX", {"de": "de_DE", "fr": "fr_XX"}[target]
        return "", {"decoder_start_token_id": tokenizer.convert_tokens_to_ids(tokenizer.tgt_lang)}

    teach(folder, model, tokenizer, ["de", "fr"], ask)


def mt5(folder):
    """Fine-tuned with a phrase of its own, and saved by transformers 5."""
    ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    train_sentencepiece(folder / "spiece.model", user_defined_symbols=[":"], **ids)
    tokenizer = transformers.T5Tokenizer.from_pretrained(folder, extra_ids=0)
    tokenizer.save_pretrained(folder)
    (folder / "spiece.model").unlink()
    config = transformers.MT5Config(vocab_size=len(tokenizer) + 12, **T5_SIZE)
    model = transformers.MT5ForConditionalGeneration(config)
    teach(folder, model, tokenizer, ["de"], lambda _: (PHRASE, {}))


def madlad(folder):
    """Its decoder starts from id 0, which is not padding, and its output is not scaled."""
    tags = ["<2de>", "<2fr>", "<2en>", "<2zh_Hant>", "<2translate>"]
    train_sentencepiece(folder / "spiece.model", user_defined_symbols=tags)
    dump(folder / "tokenizer_config.json", {"pad_token": "<s>", "extra_ids": 0})
    tokenizer = transformers.T5Tokenizer.from_pretrained(folder)
    ids = {"decoder_start_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    config = transformers.T5Config(
        vocab_size=len(tokenizer), tie_word_embeddings=False, **ids, **T5_SIZE
    )
    model = transformers.T5ForConditionalGeneration(config)
    teach(folder, model, tokenizer, ["de", "fr"], lambda target: (f"<2{target}> ", {}))


if __name__ == "__main__":
    for name in sys.argv[2:]:
        torch.manual_seed(1)
        Path(sys.argv[1], name).mkdir(parents=True)
        globals()[name](Path(sys.argv[1], name))
