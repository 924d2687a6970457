"""Converting OpenNMT-py's conf.json into the equivalent models.yaml.

A key that would change translations, and that we cannot honour, is an error. One that only
changes how the work is done gets a note. None is passed over in silence.
"""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from ct2serve.bundle.errors import UserError

# For each key of `opt`: OpenNMT-py's default, and the key's name in `ct2_translate_batch_args`.
_SHARED = {
    "beam_size": (5, "beam_size"),
    "n_best": (1, "num_hypotheses"),
    "max_length": (250, "max_decoding_length"),
    "min_length": (0, "min_decoding_length"),
}
_NGRAMS = "no_repeat_ngram_size"
_PENALTIES = ("length_penalty", "repetition_penalty", _NGRAMS)
_BATCHING = ("batch_size", "batch_type", "max_batch_size", "max_queued_batches")
# Arguments that ct2serve cannot set, each with CTranslate2's default, which is the value in effect.
_FIXED = {
    "patience": 1, "coverage_penalty": 0, "prefix_bias_beta": 0, "sampling_topk": 1,
    "sampling_topp": 1, "sampling_temperature": 1, "min_alternative_expansion_prob": 0,
    "disable_unk": False, "use_vmap": False, "return_alternatives": False,
    "return_end_token": False, "asynchronous": False, "suppress_sequences": None,
    "end_token": None, "flash_attention": False, "tensor_parallel": False,
}  # fmt: skip
# Options of PyTorch's search that we lack, and the values at which they do nothing.
_PYTORCH_ONLY: dict[str, tuple[Any, ...]] = {
    "coverage_penalty": ("none",), "stepwise_penalty": (False,), "ratio": (0,),
    "random_sampling_topk": (0, 1), "random_sampling_topp": (0,), "ban_unk_token": (False,),
    "ignore_when_blocking": ([],), "phrase_table": ("",),
}  # fmt: skip
# OpenNMT-py's server applies its `tokenizer` and none of training's transforms. "und" is the code
# for a language that is not stated.
_AS_SERVED = {
    "quantization": "float32", "tokenizer": "none", "source_lang": "und", "target_lang": "und",
    "source_prefix": "", "source_suffix": "", "target_prefix": "",
}  # fmt: skip
_FILES = {"sp_model_path": "model", "bpe_model_path": "codes"}


class _OpenSection(BaseModel):
    model_config = ConfigDict(extra="allow")


class _ConfTokenizer(_OpenSection):
    type: Literal["sentencepiece", "pyonmttok"]
    model: str | None = None
    mode: str | None = None
    params: dict[str, Any] = {}


class _ConfTokenizers(_OpenSection):
    src: _ConfTokenizer
    tgt: _ConfTokenizer


class _Opt(_OpenSection):
    gpu: int = -1
    beam_size: int | None = None
    n_best: int | None = None
    max_length: int | None = None
    min_length: int | None = None
    report_align: bool | None = None
    tgt_prefix: bool | None = None
    tgt_file_prefix: bool | None = None


class _ConfModel(_OpenSection):
    id: int | None = None
    model: str | None = None
    models: list[str] | str | None = None
    model_root: str | None = None
    ct2_model: str | None = None
    opt: _Opt = _Opt()
    ct2_translator_args: dict[str, Any] | None = None
    ct2_translate_batch_args: dict[str, Any] | None = None
    load: bool | None = None
    timeout: float | None = None
    on_timeout: str | None = None
    tokenizer: _ConfTokenizers | None = None
    preprocess: list[str] | None = None
    postprocess: list[str] | None = None
    features: Any = None

    @field_validator("tokenizer", mode="before")
    @classmethod
    def _one_for_both(cls, value: Any) -> Any:
        one = isinstance(value, dict) and not value.keys() & {"src", "tgt"}
        return {"src": value, "tgt": value} if one else value


class _Conf(_OpenSection):
    models_root: str = "./available_models"
    models: list[_ConfModel] = Field(min_length=1)


@dataclass
class Migration:
    models: dict[str, dict[str, Any]] = field(default_factory=dict)  # as in models.yaml
    notes: list[str] = field(default_factory=list)


def is_conf(data: Any) -> bool:
    """Whether `data` is OpenNMT-py's config. There `models` is a list, and in ours a mapping."""
    return isinstance(data, dict) and isinstance(data.get("models"), list)


def migrate(data: Any, path: Path, folder: Path) -> Migration:
    """`data` was read from `path`. Paths inside `folder` are written relative to it."""
    try:
        conf = _Conf.model_validate(data)
    except ValidationError as error:
        found = (f"{'.'.join(map(str, f['loc']))}: {_expected(f)}." for f in error.errors())
        raise UserError("\n".join(f"{path}: {fault}" for fault in found)) from None
    result, faults = Migration(), []
    if conf.model_extra:
        result.notes.append(f"Unknown and not used: {', '.join(conf.model_extra)}.")
    taken: set[int] = set()
    free = 0
    for model in conf.models:
        while model.id is None and free in taken:
            free += 1
        number = free if model.id is None else model.id
        # OpenNMT-py starts from the working directory, not from the file's.
        reader = _ModelMigrator(
            model, Path(model.model_root or conf.models_root).absolute(), folder
        )
        entry = reader.entry(number)
        if number in taken:
            reader.faults.append("Another model has this id.")
        taken.add(number)
        name = re.sub(r"[^\w.+-]+", "-", Path(entry["path"]).name).lstrip(".+-")[:70] or "model"
        while name in result.models:
            name = f"{name}-{number}"
        result.models[name] = entry
        result.notes += [f"Model {number}: {note}" for note in reader.notes]
        faults += [f"{path}: Model {number}: {fault}" for fault in reader.faults]
    if faults:
        raise UserError("\n".join(faults))
    return result


def _expected(fault: Any) -> str:
    return "Input should be an object" if fault["type"] == "model_type" else str(fault["msg"])


class _ModelMigrator:
    """Converts one model's entry. It removes each option that it honours, and reports the rest."""

    def __init__(self, model: _ConfModel, root: Path, folder: Path) -> None:
        self._model, self._root, self._folder = model, root, folder.absolute()
        self._opt = dict(model.opt.model_extra or {})
        self._loading = dict(model.ct2_translator_args or {})
        self._decoding = dict(model.ct2_translate_batch_args or {})
        self.notes: list[str] = []
        self.faults: list[str] = []

    def entry(self, number: int) -> dict[str, Any]:
        entry: dict[str, Any] = {"id": number}
        parts: tuple[Callable[[], dict[str, Any]], ...] = (
            self._weights, self._placement, self._lifetime, self._tokenizers, self._search,
        )  # fmt: skip
        for part in parts:
            entry |= part()
        self._name_the_rest()
        return entry

    def _locate(self, name: str) -> str:
        path = self._root / name
        return str(path.relative_to(self._folder) if path.is_relative_to(self._folder) else path)

    def _weights(self) -> dict[str, Any]:
        model = self._model
        named = model.ct2_model or model.models or model.model or []
        names = [named] if isinstance(named, str) else named
        if len(names) != 1:
            ensemble = "CTranslate2 runs no ensemble. Name one checkpoint, or their average."
            self.faults.append(ensemble if names else "It has neither `ct2_model` nor `model`.")
            return {"path": ""}
        located = self._locate(names[0])
        if model.ct2_model or (self._root / names[0]).is_dir():
            return {"path": located}
        # Checkpoints in different folders often have one name.
        path = f"models/{Path(located).stem}-{zlib.crc32(located.encode()):08x}"
        self.notes.append(
            f"Its checkpoint is converted once, into {self._folder / path}. Delete that folder "
            "when the checkpoint changes."
        )
        self._read_pytorch_options()
        return {"path": path, "convert": {"from": located, **_AS_SERVED}}

    def _read_pytorch_options(self) -> None:
        """Read the options that OpenNMT-py uses only when PyTorch runs the model."""
        opt, decoding = self._opt, self._decoding
        for theirs, ours in (("replace_unk", "replace_unknowns"), ("block_ngram_repeat", _NGRAMS)):
            if theirs in opt:
                decoding[ours] = opt.pop(theirs)
        kind, alpha = opt.pop("length_penalty", "avg"), opt.pop("alpha", 1)
        if kind not in ("avg", "none"):
            self.faults.append(f"CTranslate2 has no length_penalty {kind!r}. Use avg or none.")
        elif kind == "none" or alpha != 1:
            decoding["length_penalty"] = alpha if kind == "avg" else 0
        for key, harmless in _PYTORCH_ONLY.items():
            if key in opt and opt.pop(key) not in harmless:
                self.faults.append(f"ct2serve cannot set opt.{key}. Remove it to go without.")

    def _placement(self) -> dict[str, Any]:
        gpu, loading = self._model.opt.gpu, self._loading
        implied = {"device": "cpu" if gpu < 0 else "cuda", "device_index": max(gpu, 0)}
        for key, value in implied.items():
            if loading.pop(key, value) != value:
                self.faults.append(f"ct2_translator_args.{key} contradicts opt.gpu, {gpu}.")
        entry: dict[str, Any] = {"device": "cpu" if gpu < 0 else f"cuda:{gpu}"}
        ours = {"compute_type": "compute_type", "inter_threads": "replicas"}
        for theirs, key in (ours | {"intra_threads": "threads"}).items():
            if value := loading.pop(theirs, None):
                entry[key] = "float32" if value == "float" else value
        return entry

    def _lifetime(self) -> dict[str, Any]:
        model = self._model
        entry: dict[str, Any] = {"load": "start" if model.load else "on_demand"}
        if model.timeout is None or model.timeout < 0:
            return entry
        action = model.on_timeout or "to_cpu"
        if action == "unload" or (action == "to_cpu" and model.opt.gpu >= 0):
            entry["idle_timeout"] = model.timeout
            if action == "to_cpu":
                self.notes.append(
                    "on_timeout is to_cpu: when idle it is unloaded, and not kept in host memory."
                )
        else:
            self.notes.append(f"Its timeout does nothing, since on_timeout is {action!r}.")
        return entry

    def _tokenizers(self) -> dict[str, Any]:
        if not (sides := self._model.tokenizer):
            return {"tokenizer": {"type": "none"}}
        source, target = self._tokenizer(sides.src), self._tokenizer(sides.tgt)
        return {"tokenizer": source if source == target else {"source": source, "target": target}}

    def _tokenizer(self, tokenizer: _ConfTokenizer) -> dict[str, Any]:
        spec: dict[str, Any] = {"type": tokenizer.type}
        if tokenizer.type == "sentencepiece":
            return spec | ({"model": self._locate(tokenizer.model)} if tokenizer.model else {})
        options = {}
        for key, value in tokenizer.params.items():
            if key in _FILES and value:
                spec[_FILES[key]] = self._locate(str(value))
            elif value is not None:
                options[key] = str(self._root / str(value)) if key.endswith("path") else value
        return spec | {"mode": tokenizer.mode or "conservative", "options": options}

    def _search(self) -> dict[str, Any]:
        opt, decoding = self._model.opt, self._decoding
        options = {}
        for key, (default, theirs) in _SHARED.items():
            stated = getattr(opt, key)
            options[key] = decoding.pop(theirs, default if stated is None else stated)
            if stated not in (None, options[key]):
                self.faults.append(f"ct2_translate_batch_args.{theirs} contradicts opt.{key}.")
        for key in ("report_align", "tgt_prefix", "tgt_file_prefix"):
            if getattr(opt, key) is False:
                self.notes.append(f"opt.{key} is false, so it is off. OpenNMT-py reads that as on.")
        options["report_align"] = bool(opt.report_align)
        options["tgt_prefix"] = bool(opt.tgt_prefix or opt.tgt_file_prefix)
        if decoding.pop("replace_unknowns", False):
            options["replace_unknowns"] = True
        entry = {key: decoding.pop(key) for key in _PENALTIES if key in decoding}
        return {"beam_size": options.pop("beam_size"), **entry, "opennmt": options}

    def _name_the_rest(self) -> None:
        model = self._model
        for key in ("preprocess", "postprocess"):
            if hooks := getattr(model, key):
                self.faults.append(
                    f"`{key}` names Python hooks ({', '.join(hooks)}), and ct2serve runs none. "
                    "Move that step into the client, and remove the key."
                )
        if model.features:
            self.faults.append("`features` asks for word features, which ct2serve does not make.")
        batching, idle = [], []
        left = {
            "opt": self._opt,
            "ct2_translator_args": self._loading,
            "ct2_translate_batch_args": self._decoding,
        }
        for section, values in left.items():
            for key, value in values.items():
                name = f"{section}.{key}"
                if key in _BATCHING:
                    batching.append(name)
                elif section == "opt":
                    idle.append(name)
                elif key == "max_input_length":
                    self.notes.append(f"{name} is not used: a text too long is refused, not cut.")
                elif key not in _FIXED or value != _FIXED[key]:
                    self.faults.append(f"ct2serve cannot set {name}. Remove it to go without.")
        if batching:
            self.notes.append(f"Not used, as requests share batches: {', '.join(batching)}.")
        if idle:
            self.notes.append(
                f"Not used, as under OpenNMT-py with a `ct2_model`: {', '.join(idle)}."
            )
        if model.model_extra:
            self.notes.append(f"Not used: {', '.join(model.model_extra)}.")
