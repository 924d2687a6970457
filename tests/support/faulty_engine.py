"""ct2serve's command, with the real CTranslate2 behind a wrapper that fails on demand.

$FAULTS_FOLDER/faults.json is read at every call. Its keys:

    hold          batches wait while this is true
    hold_word     batches that hold this word wait while this is set
    poison        a batch that holds this word raises
    invent        a word and some tokens: a sentence with that word is read as those tokens
    memory_above  a batch of more sentences than this runs out of memory
    fatal         every batch raises a CUDA error; with "once", only until the next load
    load_error    loading raises this message
    second_error  only loading a copy with several threads raises this message
    slow          a copy with this many threads takes a second more for a batch; all really use one
    hold_load     loading waits while this is true
    checker_error the checker's batches raise this message, and so does its warm-up
    hold_checker  the checker's batches wait while this is true
    cuda          "cuda" devices are played by the CPU, with these compute types

Loads and batches are recorded in engine.jsonl, beside it.
"""

import json
import os
import sys
import time
from pathlib import Path

from ct2serve.cli.main import main
from ct2serve.core.engine import runtime

FOLDER = Path(os.environ["FAULTS_FOLDER"])
LIBRARY = runtime.library()
REAL_TRANSLATOR, REAL_TYPES = LIBRARY.Translator, LIBRARY.get_supported_compute_types


def faults():
    return json.loads((FOLDER / "faults.json").read_text())


def record(**call):
    if faults().get("record", True):
        with (FOLDER / "engine.jsonl").open("a") as file:
            file.write(json.dumps(call) + "\n")


class Translator:
    def __init__(self, path, **settings):
        record(kind="load", path=path, **settings)
        while faults().get("hold_load"):
            time.sleep(0.005)
        if message := faults().get("load_error"):
            raise RuntimeError(message)
        if (message := faults().get("second_error")) and settings["intra_threads"] > 1:
            raise RuntimeError(message)
        if settings["device"] == "cuda" and faults().get("cuda"):
            settings |= {"device": "cpu", "device_index": 0, "compute_type": "default"}
        self._path, self._spared = path, faults().get("fatal") == "once"
        self._threads = settings["intra_threads"]
        if faults().get("slow"):
            settings["intra_threads"] = 1
        self._real = REAL_TRANSLATOR(path, **settings)
        self.score_batch = self._real.score_batch

    def translate_batch(self, source, *arguments, **options):
        shape = {"size": len(source), "threads": self._threads, "listed": options["use_vmap"]}
        record(kind="batch", path=self._path, **shape)
        text = "".join(map("".join, source)).replace("@@", "")
        while (now := faults()).get("hold") or (now.get("hold_word") and now["hold_word"] in text):
            time.sleep(0.005)
        if now.get("fatal") and not self._spared:
            raise RuntimeError("CUDA failed with error an illegal memory access was encountered")
        if len(source) > now.get("memory_above", len(source)):
            raise RuntimeError("CUDA failed with error out of memory")
        if now.get("poison") and now["poison"] in text:
            raise ValueError(f"a sentence with {now['poison']}")
        if now.get("slow") == self._threads:
            time.sleep(1)
        if now.get("invent"):
            word, other = now["invent"]
            source = [other if word in "".join(each).replace("@@", "") else each for each in source]
        return self._real.translate_batch(source, *arguments, **options)


class Encoder(getattr(LIBRARY, "Encoder", object)):  # CTranslate2 2 has none
    def forward_batch(self, inputs):
        record(kind="check", size=len(inputs))
        while faults().get("hold_checker"):
            time.sleep(0.005)
        if message := faults().get("checker_error"):
            raise RuntimeError(message)
        return super().forward_batch(inputs)


def compute_types(device, index=0):
    return set(faults().get("cuda", ())) if device == "cuda" else REAL_TYPES(device)


LIBRARY.Translator, LIBRARY.get_supported_compute_types = Translator, compute_types
LIBRARY.Encoder = Encoder
sys.exit(main())
