"""fairseq's tasks: which languages, vocabularies and language tokens each one implies.

A multilingual task appends its tokens to the dictionary when it loads, in an order of its own.
Here that is done once, so that every task converts as a plain pair of vocabularies.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_text
from ct2serve.bundle.stamp import Languages
from ct2serve.converters.job import Job
from ct2serve.converters.progress import chose
from ct2serve.converters.recipe import dictionaries, languages
from ct2serve.converters.recipe.dictionaries import Dictionary
from ct2serve.converters.recipe.layouts import END, SOURCE, TARGET, Layout

_PER_PAIR = "multilingual_translation"
_BART = "translation_from_pretrained_bart"
_SHARED = "translation_multi_simple_epoch"
MULTILINGUAL = (_SHARED, _PER_PAIR, _BART)

# The tags with which NLLB marks where its training data came from.
_DATA_TAGS = ("<MINED_DATA>", "<MMT_BT_DATA>", "<SMT_BT_DATA>")


@dataclass(frozen=True)
class TaskSetup:
    """The dictionaries, languages and language tokens that a checkpoint's task implies."""

    dictionaries: tuple[Dictionary, Dictionary]  # as they are in their files
    languages: tuple[Languages, ...]
    layout: Layout = field(default_factory=Layout)
    # Whether the layout holds the end and start tokens, so that the runtime adds none.
    own_special_tokens: bool = False
    added: tuple[str, ...] = ()  # what the task appends to each dictionary
    # Maps each language's usual code to fairseq's name for it, in the order of the language tokens.
    names: Mapping[str, str] = field(default_factory=dict)
    tokens: dict[str, str] = field(default_factory=dict)  # maps a usual code to its language token
    # In a checkpoint with weights for each pair, the prefix of the chosen pair's weight names.
    member: str = ""


def _rows(shapes: Mapping[str, Any], member: str = "") -> tuple[int, int]:
    source, target = (f"{member}{stack}.embed_tokens.weight" for stack in ("encoder", "decoder"))
    if source not in shapes or target not in shapes:
        raise UserError("The checkpoint's weights are not laid out as one encoder and one decoder.")
    return shapes[source][0], shapes[target][0]


def bilingual(job: Job, options: Mapping[str, Any], shapes: Mapping[str, Any]) -> TaskSetup:
    recorded = (options.get("source_lang"), options.get("target_lang"))
    source, target, evidence = dictionaries.find_sides(
        job.options, job.folders, recorded, _rows(shapes)
    )
    pair = f"{source.language} to {target.language}"
    chose("languages", pair, f"{evidence}; --source-lang, --target-lang")
    found = (source.dictionary, target.dictionary)
    offered = (Languages(sources=(source.language,), targets=(target.language,)),)
    if job.options.no_default_special_tokens:
        return TaskSetup(found, offered, Layout(source_suffix=(END,), target_prefix=(END,)), True)
    return TaskSetup(found, offered)


def multilingual(job: Job, options: Mapping[str, Any], shapes: Mapping[str, Any]) -> TaskSetup:
    task = options["task"]
    trained = [(pair.split("-")[0], pair.split("-")[-1]) for pair in _items(options, "lang_pairs")]
    if task == _BART and options.get("source_lang") and options.get("target_lang"):
        trained = [(options["source_lang"], options["target_lang"])]
    names = _language_list(job, options, trained)
    codes = languages.usual_codes(names)
    pairs = _pairs(job, codes, trained, any_pair=task != _PER_PAIR)
    member = _member(options, pairs) if task == _PER_PAIR else ""

    layout, own_special_tokens = _layout(options)
    brackets = task == _BART or options.get("lang_tok_style") == "mbart"
    spelling = "[{}]" if brackets else "__{}__"
    added = (
        _added_tokens(options, names, spelling) if task != _PER_PAIR or own_special_tokens else []
    )
    source, target = (
        dictionaries.find_shared(job.options, job.folders, side, name, rows, added)
        for side, name, rows in zip(
            ("source", "target"), pairs[0], _rows(shapes, member), strict=True
        )
    )
    if job.options.no_default_special_tokens and not own_special_tokens:
        layout = Layout("", layout.source_prefix, (END,), (END, *layout.target_prefix))
        own_special_tokens = True
    return TaskSetup(
        (source, target),
        languages.report(languages.grouped((codes[s], codes[t]) for s, t in pairs)),
        layout,
        own_special_tokens,
        tuple(added),
        {code: name for name, code in codes.items()},
        {code: spelling.format(name) for name, code in codes.items() if added},
        member,
    )


def _items(options: Mapping[str, Any], key: str) -> list[str]:
    value = options.get(key) or []
    return languages.listed(value) if isinstance(value, str) else list(value)


def _language_list(
    job: Job, options: Mapping[str, Any], trained: Sequence[tuple[str, str]]
) -> list[str]:
    """The model's languages, in the order of their tokens' ids."""
    path, listed = job.options.lang_dict, _items(options, "langs")
    recorded = options.get("lang_dict") or next((n for n in listed if n.endswith(".txt")), None)
    if recorded and not path:
        name = PureWindowsPath(recorded).name
        path = next((f / name for f in job.folders if (f / name).is_file()), None)
        if not path:
            raise UserError(
                f"The order of the model's language tokens is in {name}, which is not beside it. "
                "Pass that file as --lang-dict."
            )
    if path:
        chose("language list", path, "--lang-dict")
        listed = re.findall(r"[^\s,]+", read_text(path, "language list"))
    used = sorted({name for pair in trained for name in pair})
    if options["task"] == _PER_PAIR or not listed:
        listed = used
    if not listed:
        raise UserError("The checkpoint lists no languages. Pass their list as --lang-dict.")
    if missing := [name for name in used if name not in listed]:
        raise UserError(
            f"The model was trained on {languages.first_few(missing)}, which its list of languages "
            "lacks. Pass the right list as --lang-dict."
        )
    return listed


def _pairs(
    job: Job, codes: Mapping[str, str], trained: Sequence[tuple[str, str]], any_pair: bool
) -> list[tuple[str, str]]:
    """The trained pairs, filtered by --source-lang and --target-lang.

    With `any_pair`, the two flags together may also name pairs that the model was not trained on.
    """
    sources = languages.pick(job.options.source_lang, codes, "source")
    targets = languages.pick(job.options.target_lang, codes, "target")
    if sources and targets and any_pair:
        pairs = [(s, t) for s in sources for t in targets if s != t]
    else:
        pairs = [(s, t) for s, t in trained if s in (sources or [s]) and t in (targets or [t])]
    if not pairs:
        known = languages.first_few(map("-".join, trained)) or "pairs that it does not record"
        raise UserError(
            f"The checkpoint was trained on {known}. Name one with --source-lang and --target-lang."
        )
    return pairs


def _member(options: Mapping[str, Any], pairs: Sequence[tuple[str, str]]) -> str:
    for side, shared in enumerate(("share_encoders", "share_decoders")):
        if not options.get(shared) and len({pair[side] for pair in pairs}) > 1:
            raise UserError(
                f"The checkpoint has weights of its own for each of "
                f"{languages.first_few(map('-'.join, pairs))}, and a bundle holds one set. "
                "Choose with --source-lang and --target-lang."
            )
    return f"models.{'-'.join(pairs[0])}."


def _layout(options: Mapping[str, Any]) -> tuple[Layout, bool]:
    if options["task"] == _BART:
        start = ("<s>",) if options.get("prepend_bos") else ()
        return Layout("", start, (END, SOURCE), (TARGET, *start)), True
    encoder, decoder = (options.get("langtoks") or {}).get("main") or (
        options.get("encoder_langtok"),
        options.get("decoder_langtok"),
    )
    source = (SOURCE if encoder.startswith("src") else TARGET,) if encoder else ()
    target = (TARGET,) if decoder else ()
    replacing = options["task"] == _PER_PAIR or options.get("lang_tok_replacing_bos_eos")
    if replacing and (source or target):
        return Layout(source_suffix=source or (END,), target_prefix=target or (END,)), True
    return Layout(source_prefix=source, target_prefix=target), False


def _added_tokens(options: Mapping[str, Any], names: Sequence[str], spelling: str) -> list[str]:
    added = []
    for spec in _items(options, "langtoks_specs") or ["main"]:
        suffix = next((f"_{kind}" for kind in ("dae", "mined") if spec.endswith(kind)), "")
        added += [spelling.format(name + suffix) for name in names]
    if spelling == "[{}]" or "mono_dae" in (options.get("extra_data") or ()):
        added.append("<mask>")
    return added + [*_DATA_TAGS] * bool(options.get("add_data_source_prefix_tags"))
