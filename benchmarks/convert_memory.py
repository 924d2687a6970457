"""Peak memory of converting a model with 600 million random float32 weights.

    python benchmarks/convert_memory.py {fairseq,transformers} [--quantization Q]

The model has the shape of NLLB-200's smallest. It needs about 10 GB of memory and 4 GB of disk.
"""

import argparse
import io
import json
import multiprocessing
import random
import resource
import string
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import sentencepiece

ROWS, WIDTH, FFN, LAYERS, HEADS = 256_000, 1024, 4096, 12, 16


def make_fairseq(folder: Path) -> int:
    from ct2serve.converters.scripts.fairseq_import import import_fairseq
    from ct2serve.converters.tools.toolchain import prepare_fairseq

    sys.path.insert(0, str(prepare_fairseq()))
    fairseq = import_fairseq()
    import torch

    for language in ("en", "de"):
        words = (f"word{letters(index)} 1\n" for index in range(ROWS - 4))
        (folder / f"dict.{language}.txt").write_text("".join(words))
    flags = [str(folder), "--arch=transformer_wmt_en_de_big_t2t", "--share-all-embeddings"]
    flags += ["-s=en", "-t=de", f"--encoder-layers={LAYERS}", f"--decoder-layers={LAYERS}"]
    args = fairseq.options.parse_args_and_arch(fairseq.options.get_training_parser(), flags)
    model = fairseq.tasks.setup_task(args).build_model(args)
    # fairseq 0.12.2 alone saves a second copy of the encoder, which would flatter the ratio.
    copies = tuple(f".{name}_" for name in ("in_proj", "out_proj", "fc1", "fc2"))
    weights = {k: v for k, v in model.state_dict().items() if not any(c in k for c in copies)}
    torch.nn.init.normal_(weights["decoder.layer_norm.bias"])  # or it only repeats its start token
    torch.save({"args": args, "model": weights}, folder / "model.pt")
    return sum({value.data_ptr(): value.numel() for value in weights.values()}.values())


def make_transformers(folder: Path) -> int:
    import transformers

    rng, written = random.Random(1), io.BytesIO()
    lines = ("".join(rng.choices(string.ascii_letters + ". ", k=40)) for _ in range(500))
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=lines, model_writer=written, vocab_size=100, minloglevel=2
    )
    (folder / "sentencepiece.bpe.model").write_bytes(written.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=written.getvalue())
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *pieces.id_to_piece(list(range(3, 100)))]
    tokens += [f"▁word{letters(index)}" for index in range(ROWS - 108 - len(tokens))]
    (folder / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(tokens)}))
    stacks = {"layers": LAYERS, "ffn_dim": FFN, "attention_heads": HEADS}
    sizes = {f"{side}_{k}": v for side in ("encoder", "decoder") for k, v in stacks.items()}
    config = transformers.M2M100Config(vocab_size=ROWS, d_model=WIDTH, **sizes)
    model = transformers.M2M100ForConditionalGeneration(config)
    model.model.shared.weight.data[len(tokens) :] = 0  # or it only repeats its language token
    model.save_pretrained(folder)
    return int(model.num_parameters())


def letters(number: int) -> str:
    return str(number).translate(str.maketrans(string.digits, "abcdefghij"))


def convert(command: list[str]) -> int:
    """The highest sum of resident memory over the process tree, mapped files included."""
    peak = 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in tree))
            except psutil.Error:
                pass  # a worker ended between the two calls
            time.sleep(0.05)
    if process.returncode:
        sys.exit("The conversion failed.")
    # The kernel's peak for the largest process catches a spike between two samples.
    return max(peak, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=["fairseq", "transformers"])
    parser.add_argument("--quantization", default="int8")
    arguments = parser.parse_args()
    is_fairseq = arguments.family == "fairseq"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "model")
        folder.mkdir()
        # The process that makes the model is reaped only after the measurement, so its peak does
        # not count.
        with multiprocessing.get_context("spawn").Pool(1) as maker:
            weights = maker.apply(make_fairseq if is_fairseq else make_transformers, [folder])
            size = max(path.stat().st_size for path in folder.iterdir())
            command = [sys.executable, "-m", "ct2serve.cli", "convert", str(folder)]
            command += ["--output", f"{scratch}/bundle", "--quantization", arguments.quantization]
            peak = convert(command + ["--tokenizer", "none"] * is_fairseq)
    print(
        f"{arguments.family}, {weights / 1e6:.0f} million weights, to {arguments.quantization}: "
        f"checkpoint {size / 1e9:.2f} GB, peak {peak / 1e9:.2f} GB, ratio {peak / size:.2f}"
    )


if __name__ == "__main__":
    main()
