"""Runs quickmt's server on one local model, on the loopback address, with no download.

    python quickmt_on_loopback.py MODEL_FOLDER TARGET --port PORT

quickmt's own command listens on every address, lists a collection on the model hub, and downloads
a language detector. The three functions that reach the network are replaced here.
"""

import os
import sys

import uvicorn
from quickmt import manager, rest_server

folder, target, _, port = sys.argv[1:]


async def list_the_one_model(self):
    self.hf_collection_models = [{"model_id": "local", "src_lang": "en", "tgt_lang": target}]


def put_the_phrase_first(self, sentences, tokenize=manager.Translator.tokenize, **languages):
    """T5 needs its task before each sentence, and so after quickmt has split the text."""
    return tokenize(self, [os.environ["TASK_PHRASE"] + each for each in sentences], **languages)


rest_server.ensure_model_exists = lambda _: None
manager.snapshot_download = lambda **_: folder
manager.ModelManager.fetch_hf_models = list_the_one_model
manager.Translator.tokenize = put_the_phrase_first
uvicorn.run(
    rest_server.app, host="127.0.0.1", port=int(port), access_log=False, timeout_keep_alive=75
)
