"""Send the same requests to OpenNMT-py's server and to ours, both started from one conf.json.

    python benchmarks/opennmt_parity.py --peer VENV/bin/onmt_server --model BUNDLE --input FILE

BUNDLE has a SentencePiece tokenizer, and FILE a sentence on each line. Exits with 1 if a reply
differs. docs/measurements.md says how to install the peer.
"""

import argparse
import contextlib
import json
import math
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx
from sentencepiece import SentencePieceProcessor

from ct2serve.bundle.stamp import read_stamp

ReplyItem = dict[str, Any]

SENTENCEPIECE = {"type": "sentencepiece", "model": "source.spm"}
PYONMTTOK = {
    "type": "pyonmttok",
    "mode": "none",
    "params": {"sp_model_path": "source.spm", "spacer_annotate": True},
}
CASES: dict[str, dict[str, Any]] = {
    "greedy": {"opt": {"beam_size": 1}, "tokenizer": SENTENCEPIECE, "load": True},
    "default options": {"opt": {}, "tokenizer": {"src": SENTENCEPIECE, "tgt": SENTENCEPIECE}},
    "n_best and alignments": {
        "opt": {"beam_size": 3, "n_best": 3, "report_align": True},
        "tokenizer": SENTENCEPIECE,
    },
    "pyonmttok": {"opt": {"beam_size": 2, "report_align": True}, "tokenizer": PYONMTTOK},
    "no tokenizer": {"opt": {"beam_size": 1}, "timeout": 600, "on_timeout": "unload"},
    "lengths and penalties": {
        "opt": {"beam_size": 2, "min_length": 12, "max_length": 20},
        "ct2_translate_batch_args": {
            "repetition_penalty": 1.2,
            "length_penalty": 0.5,
            "no_repeat_ngram_size": 3,
            "replace_unknowns": True,
        },
        "tokenizer": SENTENCEPIECE,
    },
}
AWKWARD = ["Two  spaces, a\ttab.", "One sentence. And another!", "A snowman ☃ and <b>{name}</b>."]
TOLERANCE = 1e-3  # scores move in their last digits with the sentences that share a batch


def prepare(bundle: Path, folder: Path) -> str:
    """Writes conf.json and a plain model folder. Returns the phrase that each text needs."""
    stamp = read_stamp(bundle)
    recipe = stamp and stamp.parsed_recipe()
    if not stamp or not recipe or recipe.source_tokenizer.type != "sentencepiece":
        sys.exit(f"{bundle} is not a bundle with a SentencePiece tokenizer.")
    model = shutil.copytree(bundle, folder / "store/model", ignore=lambda *_: ["ct2serve.json"])
    shutil.copy(bundle / recipe.source_tokenizer.files["model"], folder / "store/source.spm")
    if recipe.source_suffix:  # OpenNMT-py adds no end token, so the runtime must
        config = json.loads((model / "config.json").read_text())
        (model / "config.json").write_text(json.dumps(config | {"add_source_eos": True}))
    # In int8, a sentence's translation depends on the others in its batch.
    common = {"model": "model", "ct2_model": "model"}
    loading = {"ct2_translator_args": {"compute_type": "float32", "intra_threads": 1}}
    conf = {"models_root": "./store", "models": [common | loading | c for c in CASES.values()]}
    (folder / "conf.json").write_text(json.dumps(conf))
    source, target = next(stamp.languages[0].pairs())
    return recipe.task_phrases.get(source, {}).get(target, "")


@contextlib.contextmanager
def running(command: list[str], folder: Path) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = folder / f"{port}.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "--port", str(port)], cwd=folder, stdout=output, stderr=output
        )
    url = f"http://127.0.0.1:{port}/translator"
    try:
        with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
            for _ in range(600):
                with contextlib.suppress(httpx.TransportError):
                    client.get("/health")
                    break
                if process.poll() is not None:
                    sys.exit(f"{command[0]} ended:\n{log.read_text()}")
                time.sleep(0.5)
            yield client
    finally:
        process.kill()
        process.wait()


def differences(theirs: ReplyItem, ours: ReplyItem) -> list[str]:
    """The keys in which two entries differ. `warnings` is our one addition."""
    found = []
    for key in sorted((theirs.keys() | ours.keys()) - {"warnings"}):
        one, other = theirs.get(key), ours.get(key)
        if one is None or other is None:
            same = False
        elif key == "pred_score":
            same = math.isclose(one, other, abs_tol=TOLERANCE)
        elif key == "align_score":  # OpenNMT-py gives the weights of one word in no fixed order
            one, other = sorted(numbers(one)), sorted(numbers(other))
            same = len(one) == len(other) and all(
                a[0] == b[0] and math.isclose(a[1], b[1], abs_tol=TOLERANCE)
                for a, b in zip(one, other, strict=True)
            )
        else:
            same = one == other
        if not same:
            found.append(key)
    return found


def numbers(alignment: list[str]) -> list[tuple[int, float]]:
    parts = (entry.split("-", 1) for entry in alignment[0].split())
    return [(int(first), float(second)) for first, second in parts]


def renumbered(theirs: ReplyItem, ours: ReplyItem) -> Iterator[ReplyItem]:
    """Our alignment in OpenNMT-py's word numbers, if ours are those of the words in `tgt`.

    OpenNMT-py joins the last word that starts with a bare `▁` to the one before, and does not see
    that `⁇` is decoded with spaces around it. Each source word is tried as the joined one.
    """
    if "align" not in ours or "align" not in theirs:
        return
    weights = numbers(ours["align_score"])
    words = ([word for word, _ in sorted(numbers(each["align_score"]))] for each in (ours, theirs))
    target = dict(zip(*words, strict=False))
    if list(target) != list(range(len(ours["tgt"].split()))):
        return
    scores = " ".join(f"{target[word]}-{weight}" for word, weight in weights)
    for joined in range(1, len(ours["src"].split()) + 1):
        pairs = {(s - (s >= joined), target[int(t)]) for s, t in numbers(ours["align"])}
        align = " ".join(f"{s}-{t}" for s, t in sorted(pairs))
        yield ours | {"align": [align], "align_score": [scores]}


def compare(name: str, theirs: list[ReplyItem], ours: list[ReplyItem]) -> bool:
    unequal = [pair for pair in zip(theirs, ours, strict=True) if differences(*pair)]
    wrong = [
        (one, other)
        for one, other in unequal
        if all(differences(one, variant) for variant in renumbered(one, other))
    ]
    excused = len(unequal) - len(wrong)
    note = f", and {excused} but for word numbers" if excused else ""
    print(f"{name}: {len(ours) - len(unequal)} of {len(ours)} equal{note}", flush=True)
    for one, other in wrong[:3]:
        for key in differences(one, other):
            print(f"  {key}\n    OpenNMT-py: {one.get(key)!r}\n    ct2serve:   {other.get(key)!r}")
    return not wrong


def ask(client: httpx.Client, path: str, body: Any = None) -> Any:
    return client.request("POST" if body else "GET", path, json=body).raise_for_status().json()


def check(peer: httpx.Client, own: httpx.Client, texts: list[str], spm: Path) -> Iterator[bool]:
    def both(path: str, body: Any = None) -> list[Any]:
        return [ask(client, path, body) for client in (peer, own)]

    split = SentencePieceProcessor(model_file=str(spm)).encode_as_pieces
    controls, listed = [both("/health"), both("/unload_model/99")], []
    for number, (name, case) in enumerate(CASES.items()):
        sent = texts if "tokenizer" in case else [" ".join(split(text)) for text in texts]
        sent = [f" {sent[0]}\n", "", *sent[1:]]
        items = [{"id": number, "src": text} for text in sent]
        if case["opt"].get("report_align"):
            # In a batch, OpenNMT-py aligns the first token by another sentence's attention.
            alone = [ask(peer, "/translate", [item]) for item in items]
            theirs = [[entry for (entry,) in row] for row in zip(*alone, strict=True)]
            ours = ask(own, "/translate", items)
        else:
            theirs, ours = both("/translate", items)
        assert list(map(len, theirs)) == list(map(len, ours)), "the replies differ in shape"
        yield compare(name, *([each for row in reply for each in row] for reply in (theirs, ours)))
        listed.append([outline(models[number]) for models in both("/models")])
        controls += [both(f"/{route}/{number}") for route in ("to_cpu", "to_gpu", "unload_model")]
        listed.append([outline(models[number]) for models in both("/models")])
    yield compare("health, to_cpu, to_gpu, unload_model", *map(list, zip(*controls, strict=True)))
    yield compare("models", *map(list, zip(*listed, strict=True)))


def outline(model: dict[str, Any]) -> dict[str, Any]:
    """Our paths are absolute and our `opt` is complete, so those are compared by type."""
    by_type = ("models", "opt", "tokenizer")
    return {key: type(value) if key in by_type else value for key, value in model.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description="Compare replies with OpenNMT-py's server.")
    parser.add_argument("--peer", type=Path, required=True, help="OpenNMT-py's onmt_server")
    parser.add_argument("--model", type=Path, required=True, help="a bundle")
    parser.add_argument("--input", type=Path, required=True, help="a sentence on each line")
    parser.add_argument("--count", type=int, default=20, help="lines to take; default: 20")
    arguments = parser.parse_args()
    lines = filter(str.strip, arguments.input.read_text(encoding="utf-8-sig").split("\n"))
    theirs = [str(arguments.peer.absolute()), "--ip", "127.0.0.1", "-m", "conf.json"]
    ours = [sys.executable, "-m", "ct2serve.cli", "serve", "--config", "conf.json"]
    with tempfile.TemporaryDirectory() as name:
        phrase = prepare(arguments.model, folder := Path(name))
        texts = [phrase + text for text in [*list(lines)[: arguments.count], *AWKWARD]]
        with running(theirs, folder) as peer, running(ours, folder) as own:
            return 0 if all(list(check(peer, own, texts, folder / "store/source.spm"))) else 1


if __name__ == "__main__":
    sys.exit(main())
