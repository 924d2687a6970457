"""A tiny model of each fairseq task, trained on the task's own datasets and run by its own
generator. `python -m support.tiny_fairseq_tasks FOLDER NAME...` writes FOLDER/NAME for each."""

import argparse
import copy
import random
import shutil
import sys
from pathlib import Path

import torch

from ct2serve.converters.scripts.fairseq_import import import_fairseq
from support import tiny_fairseq
from support.tiny_corpus import COMPARED, fit, lines, pieces, train_sentencepiece, write_reference

fairseq = import_fairseq()

PLAIN = {"en": "en", "de": "de", "fr": "fr"}
MBART = {"en": "en_XX", "de": "de_DE", "fr": "fr_XX"}
FLORES = {"en": "eng_Latn", "de": "deu_Latn", "fr": "fra_Latn"}
SHARED = ["--task=translation_multi_simple_epoch", "--arch=transformer", "--share-all-embeddings"]
PRE_NORM = ["--encoder-normalize-before", "--decoder-normalize-before"]


def make(folder, names, targets, *flags, rewrite=str, extra=()):
    processor = train_sentencepiece(folder / "sentencepiece.model", rewrite=rewrite)
    data = folder / "data"
    data.mkdir()

    def encode(text):
        return " ".join(processor.encode(rewrite(text), out_type=str))

    for name in names.values():
        words = sorted(pieces(processor)[3:])
        (data / f"dict.{name}.txt").write_text("".join(f"{w} 1\n" for w in words), "utf-8")
    pairs = [f"{names['en']}-{names[target]}" for target in targets]
    for pair, target in zip(pairs, targets, strict=True):
        for code in ("en", target):
            text = "".join(encode(line) + "\n" for line in lines(code))
            (data / f"valid.{pair}.{names[code]}").write_text(text, "utf-8")
        (data / f"valid.{pair}.{names[target]}.idx").touch()  # how a task counts its shards
    if len(pairs) > 1:
        flags += (f"--lang-pairs={','.join(pairs)}",)
    else:
        flags += (f"--source-lang={names['en']}", f"--target-lang={names[targets[0]]}")
    args = tiny_fairseq.parse(data, "--dataset-impl=raw", *flags)
    args.add_data_source_prefix_tags = bool(extra)

    def setup(args):
        task = fairseq.tasks.setup_task(args)
        vars(task).setdefault("args", args)  # fairseq 0.12.2 forgets to, for mBART
        for dictionary in getattr(task, "dicts", {}).values():
            for token in extra:
                dictionary.add_symbol(token)
        return task, task.build_model(args)

    task, model = setup(args)
    for (
        weight
    ) in model.parameters():  # from the small weights that BART begins with, it learns late
        if weight.dim() > 1 and args.arch == "mbart_base":
            torch.nn.init.xavier_uniform_(weight)
    task.load_dataset("valid")
    dataset, rng = task.dataset("valid"), random.Random(1)
    dataset.ordered_indices()

    def loss():
        batch = dataset.collater([dataset[i] for i in rng.sample(range(len(dataset)), 24)])
        parts = [(model, batch)]
        if hasattr(model, "models"):
            parts = [(model.models[pair], batch[pair]) for pair in pairs]
        return sum(
            torch.nn.functional.cross_entropy(
                member(**part["net_input"])[0].transpose(1, 2), part["target"], ignore_index=1
            )
            for member, part in parts
        )

    fit(model, loss, 150)
    tiny_fairseq.save(folder / "checkpoint_best.pt", args, model)

    def answers(target, limit):
        asked = copy.deepcopy(args)
        asked.source_lang, asked.target_lang = names["en"], names[target]
        task, translator = setup(asked)
        translator.load_state_dict(model.state_dict())
        for module in translator.eval().modules():
            module.can_use_fastpath = False  # it calls a kernel that torch has since changed
        generator = task.build_generator([translator], argparse.Namespace(beam=1, max_len_b=limit))
        for text in lines("en", COMPARED):
            ids = task.source_dictionary.encode_line(encode(text), add_if_not_exist=False).long()
            dataset = task.build_dataset_for_inference([ids], [len(ids)])
            dataset.ordered_indices()
            batch = dataset.collater([dataset[0]])
            ((best, *_),) = task.inference_step(generator, [translator], batch)
            output = [task.target_dictionary[i] for i in best["tokens"]]
            yield {
                "source": "en",
                "target": target,
                "text": text,
                "tokens": [task.source_dictionary[i] for i in batch["net_input"]["src_tokens"][0]],
                "translation": processor.decode_pieces([t for t in output if t in words]),
            }

    write_reference(folder, lambda limit: [r for each in targets for r in answers(each, limit)])
    for path in data.glob("valid.*"):
        path.unlink()


def lowercased(folder):
    flags = ["--arch=transformer", "--encoder-learned-pos", "--no-scale-embedding", *PRE_NORM]
    make(folder, PLAIN, ["de"], *flags, rewrite=str.lower)
    state = torch.load(folder / "checkpoint_best.pt", weights_only=False)
    state["model"]["decoder.version"] = torch.tensor([2.0])  # as fairseq 0.6 marks a pre-norm one
    torch.save(state, folder / "checkpoint_best.pt")


def m2m100(folder):
    """Like the published one, it comes with two dictionaries, of which only one fits."""
    flags = ["--encoder-langtok=src", "--decoder-langtok", *PRE_NORM]
    fillers = [f"madeupwordforbt{number}" for number in range(8)]
    make(folder, PLAIN, ["de", "fr"], *SHARED, *flags, extra=fillers)
    state = torch.load(folder / "checkpoint_best.pt", weights_only=False)
    for group in ("model", "task"):
        state["cfg"][group].add_data_source_prefix_tags = False
    torch.save(state, folder / "checkpoint_best.pt")
    words = (folder / "data/dict.en.txt").read_text("utf-8")
    added = "".join(f"{token} 1\n" for token in ["__de__", "__en__", "__fr__", *fillers])
    (folder / "data_dict.128k.txt").write_text(words, "utf-8")
    (folder / "model_dict.128k.txt").write_text(words + added, "utf-8")
    shutil.rmtree(folder / "data")


def nllb(folder):
    """NLLB's fork of fairseq adds three tags after the languages."""
    flags = ["--encoder-langtok=src", "--decoder-langtok", "--langs=fra_Latn,eng_Latn,deu_Latn"]
    tags = ["<MINED_DATA>", "<MMT_BT_DATA>", "<SMT_BT_DATA>"]
    make(folder, FLORES, ["de", "fr"], *SHARED, *flags, *PRE_NORM, extra=tags)
    (folder / "data/dict.eng_Latn.txt").rename(folder / "dictionary.txt")
    shutil.rmtree(folder / "data")


def mbart50(folder):
    (folder / "ML50_langs.txt").write_text("fr_XX\nar_AR\nen_XX\nde_DE\n")
    flags = ["--encoder-langtok=src", "--decoder-langtok", "--lang-tok-style=mbart"]
    make(folder, MBART, ["de", "fr"], *SHARED, *flags, f"--lang-dict={folder}/ML50_langs.txt")


def replacing(folder):
    flags = ["--encoder-langtok=tgt", "--decoder-langtok", "--lang-tok-replacing-bos-eos"]
    make(folder, PLAIN, ["de", "fr"], *SHARED, *flags)


def per_pair(folder):
    flags = ["--task=multilingual_translation", "--arch=multilingual_transformer"]
    make(folder, PLAIN, ["de", "fr"], *flags, "--share-encoders", "--encoder-langtok=tgt")


def mbart25(folder):
    flags = ["--task=translation_from_pretrained_bart", "--langs=fr_XX,en_XX,de_DE", *PRE_NORM]
    make(folder, MBART, ["de"], *flags, "--arch=mbart_base", "--activation-fn=relu")


if __name__ == "__main__":
    for name in sys.argv[2:]:
        torch.manual_seed(1)
        Path(sys.argv[1], name).mkdir(parents=True)
        globals()[name](Path(sys.argv[1], name))
