"""A plain CTranslate2 folder, local or on Hugging Face. Its weights are copied as they are."""

import shutil
from dataclasses import replace
from pathlib import Path

from packaging.version import InvalidVersion, Version

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_optional_json, read_text
from ct2serve.bundle.model_files import CONVERTER_FILES
from ct2serve.bundle.runtimes import newest_format
from ct2serve.bundle.stamp import Languages
from ct2serve.bundle.vocabulary import read_special_tokens, read_vocabulary
from ct2serve.bundle.weights import WEIGHTS_FILE, Header, read_header
from ct2serve.converters.disk import require_space
from ct2serve.converters.families import huggingface, m2m100, t5
from ct2serve.converters.job import ConversionPlan, Job, WrittenWeights
from ct2serve.converters.recipe import layout_contest, layouts, model_cards, subwords
from ct2serve.converters.recipe.layouts import END, SOURCE, TARGET, Layout

_QUICKMT_FILES = {"src.spm.model", "joint.spm.model"}
_EOLE_SETTINGS = "eole-config.yaml"  # those of the training, which quickmt publishes with a model


def plan(job: Job) -> ConversionPlan:
    job.accept_only({"data_dir", "task_phrase"}, "a CTranslate2 folder")
    if (job.source / WEIGHTS_FILE).exists():
        check_weights(job, job.source)
    elif not any("_vocabulary." in name for name in job.file_names):
        raise UserError(
            f"{job.options.source} is a CTranslate2 model with no source and target vocabulary, "
            "such as a decoder-only language model or Whisper. It is not a translation model."
        )
    _require_no_newer(job, job.source)
    vocabulary = read_vocabulary(job.source, "source")
    tokenizers = _tokenizers(job, vocabulary)
    family = t5.tagged(tokenizers[0], vocabulary) or _family(job, vocabulary)
    if family is not layouts.MARIAN and family.with_flags(job.options).names(SOURCE, TARGET):
        languages, layout = family.offer(job.options, vocabulary)
    else:
        languages, layout = model_cards.offer(job, vocabulary, family)
    # This token marks a T5 model, so a missing flag is reported before the weights are downloaded.
    if any(token.endswith("<extra_id_0>") for token in vocabulary):
        _require_task_phrase(job, layout)

    # The remaining decisions need the weights.
    job.fetch_weights()
    header = check_weights(job, job.source)
    if _is_t5(header):
        _require_task_phrase(job, layout)
    if phrase := job.options.task_phrase:
        phrases = {
            s: dict.fromkeys(group.targets, phrase) for group in languages for s in group.sources
        }
        layout = replace(layout, task_phrases=phrases)
    candidates, usual = _candidates(job, layout, vocabulary, header)
    layout = layout_contest.choose(job, languages, tokenizers, candidates, usual)
    return adopt(job, job.source, languages, tokenizers, layout)


def _tokenizers(job: Job, vocabulary: list[str]) -> subwords.TokenizerPair:
    """Find the tokenizers. Many published folders hold SentencePiece only as tokenizer.json."""
    folders, names = job.folders, job.file_names
    own_file = any(name.endswith((".model", ".spm")) or "code" in name for name in names)
    flagged = job.options.flags().keys() & subwords.FILE_FLAGS
    if "tokenizer.json" in names and not own_file and not flagged:
        huggingface.sentencepiece(job, "sentencepiece.model")
        folders = [*folders, job.scratch]
    vocabularies = vocabulary, read_vocabulary(job.source, "target")
    return subwords.find_tokenizers(job.options, folders, vocabularies)


def _family(job: Job, vocabulary: list[str]) -> Layout:
    """The layout whose language tokens the vocabulary has."""
    if layouts.MARIAN.tokens(vocabulary):
        return layouts.MARIAN
    m2m = layouts.SMALL_100 if m2m100.is_small_100(job) else layouts.M2M_100
    for known in (m2m100.nllb_layout(job), m2m, layouts.MBART_50):
        if len(known.tokens(vocabulary)) >= 2:
            return known
    return Layout(source_suffix=(END,))


def _require_task_phrase(job: Job, layout: Layout) -> None:
    if job.options.task_phrase is None and not layout.language_tokens:
        raise UserError(
            "This is a T5 model, which needs its task before every sentence. Pass it as "
            "--task-phrase, as in 'translate English to German: ', or '' if it has none."
        )


def _candidates(
    job: Job, layout: Layout, vocabulary: list[str], header: Header
) -> tuple[list[Layout], Layout | None]:
    """The layouts that the model may need, and the one that such folders usually need, if any."""
    special = read_special_tokens(job.source, header)
    if not special.runtime_starts_decoder:
        if layout.pattern == layouts.MBART_50.pattern and len(layout.language_tokens) <= 25:
            return [layout.placed_like(layouts.MBART_25)], None
        return [replace(layout, target_prefix=(END, *layout.target_prefix))], None
    with_end = [layout]
    if layout.pattern == layouts.M2M_100.pattern and layout.target_prefix:
        with_end.append(layout.placed_like(layouts.SMALL_100))
    without_end = [replace(each, source_suffix=()) for each in with_end]
    # OpenNMT and Eole name their padding <blank>. They add no end token to the source unless
    # training was told to, and their converters do not record whether it was.
    blank = "<blank>" in vocabulary
    predates_suffixes = blank and header.binary_version < 6
    had_no_suffix = predates_suffixes or (blank and _trained_without_suffix(job.source))
    if special.runtime_adds_end or END not in vocabulary or had_no_suffix:
        return without_end, without_end[0]
    marian = header.variables.get("decoder/start_from_zero_embedding")
    if not blank and (layout.language_tokens or _is_t5(header) or (marian and marian.flag)):
        return with_end, with_end[0]
    usual = None
    if not blank or job.file_names & _QUICKMT_FILES:  # quickmt's library appends the end token
        usual = with_end[0]
    elif _is_from_opennmt(job.source, vocabulary):
        usual = without_end[0]
    return with_end + without_end, usual


def _trained_without_suffix(folder: Path) -> bool:
    """Whether the folder has Eole's settings for the training, and they name no source suffix."""
    if not (path := folder / _EOLE_SETTINGS).exists():
        return False
    lines = read_text(path, "training config").splitlines()
    return not any("src_suffix" in line.partition("#")[0] for line in lines)


def _is_from_opennmt(folder: Path, vocabulary: list[str]) -> bool:
    """Whether the folder is from neither Eole nor fairseq, and so probably from OpenNMT.

    Eole's converter records an epsilon, and fairseq's vocabularies begin with <s>.
    """
    epsilon = read_optional_json(folder / "config.json").get("layer_norm_epsilon")
    return epsilon is None and vocabulary[0] != "<s>"


def _is_t5(header: Header) -> bool:
    return any(name.endswith("/relative_attention_bias") for name in header.variables)


def _written_by(folder: Path) -> Version | None:
    """The release that converted the weights. Only recent ones record it."""
    try:
        return Version(str(read_optional_json(folder / "config.json")["ctranslate2_version"]))
    except (KeyError, InvalidVersion):
        return None


def _require_no_newer(job: Job, folder: Path, header: Header | None = None) -> None:
    """Without `header` only config.json is read, so the weights need not be downloaded yet."""
    written_by, (binary, revision) = _written_by(folder), newest_format(job.version)
    too_new = header and (header.binary_version > binary or header.revision > revision)
    if too_new or (written_by and written_by > job.version):
        release = f"CTranslate2 {written_by}" if written_by else "a release"
        raise UserError(
            f"{job.options.source} was written by {release}, which is newer than {job.version}, "
            "and converted weights cannot be made older. "
            f"Convert the original checkpoint with --runtime {job.version}."
        )


def check_weights(job: Job, folder: Path) -> Header:
    """Refuse a model that does not translate, and options that would need a new conversion."""
    header, shown = read_header(folder), job.options.source
    if "Decoder" in header.spec:
        raise UserError(
            f"{shown} holds a decoder-only language model ({header.spec}), which is not a "
            "translation model. ct2serve serves encoder-decoder models."
        )
    if header.spec and not header.spec.startswith("Transformer"):
        raise UserError(f"{shown} holds a {header.spec}, which is not a translation model.")
    if "Encoder" in header.spec:
        raise UserError(
            f"{shown} holds an encoder alone, which is not a translation model. To make a checker, "
            "convert the sentence-transformers model that it was made from."
        )
    _require_no_newer(job, folder, header)
    asked = job.options.quantization
    if "quantization" in job.options.model_fields_set and asked != header.quantization:
        raise UserError(
            f"The weights are stored as {header.quantization}, and are copied as they are. "
            f"Drop --quantization, and set `compute_type: {asked}` when you serve the model."
        )
    return header


def adopt(
    job: Job,
    folder: Path,
    languages: tuple[Languages, ...],
    tokenizers: subwords.TokenizerPair,
    layout: Layout,
) -> ConversionPlan:
    """The plan that copies the CTranslate2 model in `folder`."""

    def write() -> WrittenWeights:
        files = [path for path in folder.iterdir() if CONVERTER_FILES.fullmatch(path.name)]
        size = sum(path.stat().st_size for path in files)
        require_space(job.scratch, size, "The bundle", "choose another --output")
        job.bundle.mkdir()
        for path in files:
            shutil.copyfile(path, job.bundle / path.name)
        if job.options.vocab_mapping:
            shutil.copyfile(job.options.vocab_mapping, job.bundle / "vmap.txt")
        version = _written_by(folder)
        return WrittenWeights(
            folder / WEIGHTS_FILE, {"ctranslate2": str(version)} if version else {}
        )

    plan = ConversionPlan(None, languages, tokenizers, layout, write)
    return (
        replace(plan, max_tokens=512, float16_safe=False) if _is_t5(read_header(folder)) else plan
    )
