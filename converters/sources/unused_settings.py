"""Telling the user about settings and files that came with a model and are not in its bundle."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.files import read_optional_json, read_text

# Each framework's name for a search setting, our key in models.yaml, and the value for "off".
_SEARCH = {
    "num_beams": ("beam_size", 1),
    "beam-size": ("beam_size", 1),
    "beam_size": ("beam_size", 1),
    "length_penalty": ("length_penalty", 1),
    "repetition_penalty": ("repetition_penalty", 1),
    "no_repeat_ngram_size": ("no_repeat_ngram_size", 0),
}
_TRUECASERS = ("*truecase*model*", "*.tcmodel", "tc.??")


def notes(folder: Path, folders: Sequence[Path]) -> Iterator[str]:
    """A sentence for the search settings in `folder`, and one for a truecaser in `folders`."""
    found = {
        _SEARCH[name][0]: (name, value)
        for settings in _settings(folder)
        for name, value in settings.items()
        if name in _SEARCH and isinstance(value, int | float) and value != _SEARCH[name][1]
    }
    if found:
        theirs = ", ".join(f"{name}: {value}" for name, value in found.values())
        ours = ", ".join(f"`{key}: {value}`" for key, (_, value) in found.items())
        yield (
            f"Note: the model's config has {theirs}. The server has its own defaults; to search "
            f"as the model's authors do, set {ours} for this model in models.yaml."
        )
    paths = (path for each in folders for name in _TRUECASERS for path in sorted(each.glob(name)))
    if truecaser := next(paths, None):
        yield (
            f"Warning: {truecaser.name} is a truecaser's model, and ct2serve applies no truecaser. "
            "If training used it, a sentence's first word may be translated worse, and the "
            "output may begin in lower case."
        )


def _settings(folder: Path) -> Iterator[Mapping[str, Any]]:
    """The sections that may hold search settings. A later one overrides an earlier one."""
    sections: list[Any] = []
    with suppress(UserError, yaml.YAMLError):  # a file that the family did not need may be broken
        config = read_optional_json(folder / "config.json")
        sections += [config, config.get("inference")]
        sections.append(read_optional_json(folder / "generation_config.json"))
        if isinstance(tasks := config.get("task_specific_params"), dict):
            sections += [task for name, task in tasks.items() if name.startswith("translation")]
        for path in sorted(folder.glob("*decoder.yml")):
            sections.append(yaml.safe_load(read_text(path, "model description")))
    return (section for section in sections if isinstance(section, dict))
