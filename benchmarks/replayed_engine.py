"""ct2serve's command, of any release, on an engine that answers at once from a recording.

With no file at $RECORDING, the real CTranslate2 answers, and the file is written at the end.
"""

import atexit
import os
import pickle
import sys
from pathlib import Path
from types import SimpleNamespace

sys.modules.update(torch=None, transformers=None)  # CTranslate2 would import them

import ctranslate2  # noqa: E402

from ct2serve.cli.main import main  # noqa: E402

RECORDING = Path(os.environ["RECORDING"])
REAL = ctranslate2.Translator
REPLAY = RECORDING.exists()
ANSWERS = pickle.loads(RECORDING.read_bytes()) if REPLAY else {}


class ReplayedTranslator:
    def __init__(self, *arguments, **settings):
        self._real = None if REPLAY else REAL(*arguments, **settings)

    def translate_batch(self, sources, prefixes, callback=None, **options):  # 0.2.0 passes one
        way = options["beam_size"], options["num_hypotheses"], options["repetition_penalty"]
        keys = [(tuple(source), way) for source in sources]
        if not REPLAY:
            real = self._real.translate_batch(sources, prefixes, **options)
            for key, each in zip(keys, real, strict=True):
                answer = SimpleNamespace(hypotheses=each.hypotheses, scores=each.scores)
                ANSWERS.setdefault(key, answer)
        return [ANSWERS[key] for key in keys]

    def score_batch(self, sources, targets, **options):
        keys = [(tuple(a), tuple(b)) for a, b in zip(sources, targets, strict=True)]
        if not REPLAY:
            real = self._real.score_batch(sources, targets, **options)
            for key, each in zip(keys, real, strict=True):
                ANSWERS.setdefault(key, each.log_probs)
        return [ANSWERS[key] for key in keys]


if not REPLAY:
    atexit.register(lambda: RECORDING.write_bytes(pickle.dumps(ANSWERS)))
ctranslate2.Translator = ReplayedTranslator
sys.exit(main())
