"""The files that a config names, which no command may write over."""

from pathlib import Path

from ct2serve.bundle.footprint import Footprint
from ct2serve.bundle.model_files import MODEL_FILE, model_files
from ct2serve.core.config.schema import Config

MEMORY = "the memory"


def footprint_of_config(path: Path, config: Config, with_models: bool = True) -> Footprint:
    """`path` is the config's file, or the bundle that stands for one."""
    keys = (*config.server.api_keys, *config.server.admin_keys)
    footprint = (
        Footprint()
        .reads("the config", path.expanduser())
        .reads("the key file", *(key.key_file for key in keys))
        .reads("the glossary", *(glossary.file for glossary in config.glossaries.values()))
        .reads(MEMORY, *config.memory_files)
    )
    for model in config.entries.values():
        if model.convert:
            footprint.reads("the model's source", *model.convert.files())
        if with_models:
            tokenizers = (name for _, side in model.tokenizer or () for name in side.files.values())
            footprint.reads(MODEL_FILE, *model_files(model.path), *map(Path, tokenizers))
    return footprint
