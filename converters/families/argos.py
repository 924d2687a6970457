"""Argos Translate packages: a CTranslate2 folder, one tokenizer and a description."""

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_json
from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.bundle.vocabulary import read_vocabulary
from ct2serve.converters.families import ct2_folder
from ct2serve.converters.job import ConversionPlan, Job
from ct2serve.converters.progress import chose
from ct2serve.converters.recipe import languages, layouts, subwords

DESCRIPTION = "metadata.json"

_IRREGULAR = {"zt": "zh-Hant", "pb": "pt-BR"}


def plan(job: Job) -> ConversionPlan:
    job.accept_only(set(), "an Argos package")
    metadata = read_json(job.source / DESCRIPTION, "package description")
    if metadata.get("type", "translate") != "translate":
        raise UserError(f"The package is of type {metadata['type']!r}, and does not translate.")
    model = job.source / "model"
    ct2_folder.check_weights(job, model)
    source, target = (metadata.get(f"{side}_code") or "" for side in ("from", "to"))
    offered = languages.one_pair(
        job.options, (_IRREGULAR.get(source, source), _IRREGULAR.get(target, target))
    )
    if (path := job.source / "sentencepiece.model").exists():
        reader = writer = TokenizerSpec(type="sentencepiece", model=str(path))
    elif (path := job.source / "bpe.model").exists():  # BPE codes, whatever the name suggests
        writer = TokenizerSpec(type="bpe", codes=str(path), moses=True, split_dashes=False)
        reader = writer.model_copy(update={"normalize": True})
    else:
        raise UserError("The package has no tokenizer: expected sentencepiece.model or bpe.model.")
    chose("subwords", reader.type, path.name)
    both = [*read_vocabulary(model, "source"), *read_vocabulary(model, "target")]
    tokenizers = subwords.with_flags(job.options, job.folders, (reader, writer), both)
    prefix = metadata.get("target_prefix")
    layout = layouts.Layout(target_prefix=(prefix,) if prefix else ())
    return ct2_folder.adopt(job, model, offered, tokenizers, layout)
