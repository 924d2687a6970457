"""ct2serve, its three peers and bare CTranslate2, each on one T5 bundle in int8 with one beam size.

The peers run in environments of their own, and listen on the loopback address only.
"""

import asyncio
import contextlib
import hashlib
import itertools
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp
import psutil
from sentencepiece import SentencePieceProcessor

from ct2serve.bundle.stamp import read_stamp
from ct2serve.core.engine import runtime
from ct2serve.core.engine.host import probe_host

COMMAND = [sys.executable, "-m", "ct2serve.cli"]
CPUS = probe_host().cpus
SAME_RUNTIME = f"ctranslate2=={probe_host().runtime}"
OPENNMT_NEEDS = (
    "configargparse tensorboard flask waitress pyonmttok pyyaml sacrebleu rapidfuzz "
    "pyahocorasick fasttext-wheel spacy six sentencepiece"
)
QUICKMT_NEEDS = (
    "blingfire cachetools langcodes[data] fastapi sentencepiece huggingface_hub fasttext-wheel "
    "orjson pydantic-settings uvicorn[standard]"
)
# The environment for a replica with several threads, which would otherwise sleep between operations
# and be slow.
WAKEFUL_THREADS = {"OMP_WAIT_POLICY": "ACTIVE", "GOMP_SPINCOUNT": "300000"}


class T5Bundle:
    def __init__(self, bundle, target, beam=1):
        recipe = read_stamp(bundle).parsed_recipe()
        self.bundle, self.target, self.beam = bundle.absolute(), target, beam
        self.phrase = recipe.task_phrases["en"][target]
        self.tokenizer = self.bundle / recipe.source_tokenizer.files["model"]

    def copy_for_a_peer(self, folder):
        """Neither OpenNMT-py nor LibreTranslate adds the end token, so the runtime must."""
        shutil.copytree(self.bundle, folder, dirs_exist_ok=True)
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(config | {"add_source_eos": True}))


def bare(model, device="cpu"):
    """One replica for each core, one thread each, and length-sorted batches of 32.

    On a GPU, it is one replica and batches of 512, since smaller ones would leave the card idle.
    """
    size = 32 if device == "cpu" else 512
    pieces = SentencePieceProcessor(str(model.tokenizer))
    translator = runtime.library().Translator(
        str(model.bundle),
        device=device,
        compute_type="int8",
        inter_threads=CPUS if device == "cpu" else 1,
        intra_threads=1,
    )

    def translate_offline(texts):
        sources = [[*pieces.encode(model.phrase + text, out_type=str), "</s>"] for text in texts]
        results = translator.translate_batch(sources, max_batch_size=size, beam_size=model.beam)
        return [pieces.decode(result.hypotheses[0]) for result in results]

    translate_offline(["The house is small."] * 32 * CPUS)
    return translate_offline


@dataclass
class Contender:
    name: str
    command: list  # without its port
    folder: Path
    path: str
    write: object  # texts -> a request's body
    read: object  # a reply's body -> translations
    env: dict = field(default_factory=dict)

    @contextlib.asynccontextmanager
    async def running(self):
        """Yields a `send`, the seconds from its start to a first translation, and its process."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        started = time.perf_counter()
        with (self.folder / "log").open("w") as log:
            process = psutil.Popen(
                [*map(str, self.command), "--port", str(port)],
                cwd=self.folder,
                env=os.environ | self.env,
                stdout=log,
                stderr=log,
            )
        connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(1800)
        try:
            async with aiohttp.ClientSession(connector=connector, timeout=timeout) as session:

                async def send(texts):
                    url = f"http://127.0.0.1:{port}{self.path}"
                    async with session.post(url, json=self.write(texts)) as reply:
                        reply.raise_for_status()
                        return self.read(await reply.json())

                while True:
                    with contextlib.suppress(aiohttp.ClientConnectorError):
                        await send(["The house is small."])
                        break
                    if process.poll() is not None:
                        sys.exit(f"{self.name} ended. See {self.folder / 'log'}.")
                    await asyncio.sleep(0.02)
                yield send, time.perf_counter() - started, process
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
            process.wait()


def _environment(folder, program, *installs):
    if not (folder / "bin" / program).exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        for install in installs:  # the last one installs the program itself
            subprocess.run([folder / "bin/pip", "install", "--quiet", *install.split()], check=True)
    return folder / "bin" / program


def with_shortlist(model, root, sentences):
    """A copy of the model with a shortlist made from these sentences. It is kept for later runs."""
    name = hashlib.sha256(repr([model.bundle, model.target, sentences]).encode()).hexdigest()[:12]
    if not (folder := root / f"shortlist-{name}").exists():
        root.mkdir(parents=True, exist_ok=True)
        (text := root / "shortlist.txt").write_text("\n".join(sentences), encoding="utf-8")
        flags = ["--text", text, "--target-lang", model.target, "--output", folder]
        subprocess.run([*COMMAND, "shortlist", model.bundle, *flags], check=True)
    return folder


def ct2serve(model, root, device="cpu", workers=1, shortlist=None):
    folder = root / ("ct2serve-list-run" if shortlist else "ct2serve-run")
    folder.mkdir(parents=True, exist_ok=True)
    entry = {"path": str(shortlist or model.bundle), "beam_size": model.beam, "device": device}
    entry["shortlist"] = bool(shortlist)
    config = {"server": {"cache_size": 0, "workers": workers}, "models": {"t5": entry}}
    (folder / "models.yaml").write_text(json.dumps(config))
    return Contender(
        "ct2serve with a list" if shortlist else "ct2serve",
        [*COMMAND, "serve"],
        folder,
        "/translate",
        lambda texts: {"text": texts, "source": "en", "target": model.target},
        lambda reply: [entry["text"] for entry in reply["translations"]],
    )


def opennmt(model, root, lone=False):
    """OpenNMT-py's server.

    It serves one request at a time for each model, so it gets a copy of the model for each core.
    For a `lone` client, it gets one copy that uses every core.
    """
    needs = f"torch==2.13.0 {SAME_RUNTIME} {OPENNMT_NEEDS}"
    program = _environment(root / "opennmt", "onmt_server", needs, "--no-deps OpenNMT-py==3.5.1")
    folder = root / f"opennmt{'-lone' * lone}-run"
    replicas, threads = (1, CPUS) if lone else (CPUS, 1)
    model.copy_for_a_peer(folder / "store/t5")
    entry = {
        "model": "t5",
        "ct2_model": "t5",
        "load": True,
        "opt": {"beam_size": model.beam, "batch_size": 32},
        "ct2_translator_args": {
            "compute_type": "int8",
            "inter_threads": 1,
            "intra_threads": threads,
        },
        "tokenizer": {"type": "sentencepiece", "model": f"t5/{model.tokenizer.name}"},
    }
    conf = {"models_root": "./store", "models": [entry | {"id": n} for n in range(replicas)]}
    (folder / "conf.json").write_text(json.dumps(conf))
    copies = itertools.cycle(range(replicas))

    def write(texts):
        copy = next(copies)
        return [{"id": copy, "src": model.phrase + text} for text in texts]

    return Contender(
        "OpenNMT-py" + ", lone" * lone,
        [program, "--ip", "127.0.0.1", "-m", "conf.json"],
        folder,
        "/translator/translate",
        write,
        lambda reply: [entry["tgt"] for entry in reply[0]],
        WAKEFUL_THREADS if lone else {},
    )


def libretranslate(model, root, lone=False):
    """LibreTranslate, with all that it would download put in place, and with its telemetry off."""
    needs = f"libretranslate==1.9.6 {SAME_RUNTIME}"
    program = _environment(root / "libretranslate", "libretranslate", needs, "spacy")
    folder = root / f"libretranslate{'-lone' * lone}-run"
    replicas, threads = (1, CPUS) if lone else (CPUS, 1)
    package = folder / "packages/t5"
    model.copy_for_a_peer(package / "model")
    shutil.copy(model.tokenizer, package / "sentencepiece.model")
    languages = {"from_code": "en", "from_name": "English", "to_code": model.target, "to_name": "X"}
    (package / "metadata.json").write_text(json.dumps(languages))
    (second := folder / "packages/placeholder").mkdir(exist_ok=True)
    (second / "metadata.json").write_text('{"type": "placeholder"}')
    splitter = folder / "cache/argos-translate/spacy"
    if not splitter.exists():
        (splitter / "senter").mkdir(parents=True)
        (splitter / "senter/model").touch()
        blank = "import spacy, sys; spacy.blank('en').to_disk(sys.argv[1])"
        subprocess.run([program.with_name("python"), "-c", blank, splitter], check=True)
    env = {f"XDG_{kind.upper()}_HOME": str(folder / kind) for kind in ("data", "config", "cache")}
    env |= {
        "ARGOS_PACKAGES_DIR": str(package.parent),
        "ARGOS_CHUNK_TYPE": "SPACY",
        "ARGOS_COMPUTE_TYPE": "int8",
        "ARGOS_BEAM_SIZE": str(model.beam),
        "ARGOS_INTER_THREADS": str(replicas),
        "ARGOS_INTRA_THREADS": str(threads),
        "ORT_DISABLE_TELEMETRY": "1",
    }
    flags = ["--threads", CPUS, "--disable-files-translation", "--disable-web-ui"]
    # LibreTranslate copies the case of the input's first letter, which is that of T5's lower-case
    # task phrase. The capital is put back below.
    return Contender(
        "LibreTranslate" + ", lone" * lone,
        [program, "--host", "127.0.0.1", *flags],
        folder,
        "/translate",
        lambda texts: {
            "q": [model.phrase + t for t in texts],
            "source": "en",
            "target": model.target,
        },
        lambda reply: [text[:1].upper() + text[1:] for text in reply["translatedText"]],
        env | WAKEFUL_THREADS if lone else env,
    )


def quickmt(model, root, source, name, replicas, threads, batch, wait_ms):
    """quickmt, which is not on PyPI, from its `source`. A batch waits `wait_ms` to fill."""
    program = _environment(root / "quickmt", "uvicorn", f"{SAME_RUNTIME} {QUICKMT_NEEDS}")
    folder = root / f"quickmt-{replicas}x{threads}-{batch}-{wait_ms}-run"
    shutil.copytree(model.bundle, folder / "model", dirs_exist_ok=True)
    shutil.copy(model.tokenizer, folder / "model/joint.spm.model")
    env = {
        "PYTHONPATH": source.absolute(),
        "HF_HUB_OFFLINE": 1,
        "TASK_PHRASE": model.phrase,
        "COMPUTE_TYPE": "int8",
        "TRANSLATION_CACHE_SIZE": 1,
        "INTER_THREADS": replicas,
        "INTRA_THREADS": threads,
        "MAX_BATCH_SIZE": batch,
        "BATCH_TIMEOUT_MS": wait_ms,
    }
    if threads > 1:
        env |= WAKEFUL_THREADS
    starter = Path(__file__).with_name("quickmt_on_loopback.py").absolute()
    fields = {"src_lang": "en", "tgt_lang": model.target, "beam_size": model.beam}
    return Contender(
        name,
        [program.with_name("python"), "-P", starter, folder / "model", model.target],
        folder,
        "/api/translate",
        lambda texts: {"src": texts, **fields},
        lambda reply: reply["translation"],
        {variable: str(value) for variable, value in env.items()},
    )
