"""The models that a config file lists already, and how a new one should rank among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ct2serve.bundle.stamp import Languages
from ct2serve.converters.published.choice import LanguagePair, is_multilingual
from ct2serve.core.config.schema import ModelConfig
from ct2serve.core.models.folder import examine
from ct2serve.workflows.add.config_file import ConfigFile
from ct2serve.workflows.languages import has_pair

_DEMONSTRATION = "google-t5/t5-small"  # what `make run` serves


@dataclass(frozen=True)
class ListedModel:
    """A model of the config file."""

    name: str
    config: ModelConfig
    source: str  # what it is converted from; empty if that is unknown
    languages: tuple[Languages, ...]
    exists: bool  # its bundle has been made

    def is_from(self, model_id: str) -> bool:
        return self.source.lower() == model_id.lower()

    @property
    def is_stopgap(self) -> bool:
        """Whether this is t5-small or a published multilingual model.

        Such a model gives way to one that was trained for the pair.
        """
        is_published = not Path(self.source).is_absolute()
        return self.is_from(_DEMONSTRATION) or (is_published and is_multilingual(self.source))


def read_listed(path: Path) -> list[ListedModel]:
    config = ConfigFile.read(path).config()
    listed = []
    for name, model in config.models.items() if config else ():
        folder = examine(model)
        stamped = folder.stamp and folder.stamp.source and folder.stamp.source.location
        source = model.convert.source if model.convert else stamped or ""
        listed.append(ListedModel(name, model, source, folder.languages, folder.exists))
    return listed


def priority_for(pairs: Sequence[LanguagePair], listed: Sequence[ListedModel]) -> int:
    """The priority for a new model of these pairs.

    It takes a pair over from t5-small or a multilingual model, but never from the user's own.
    """
    serving = []
    for pair in pairs:
        # The languages of a bundle that is not made yet are unknown, and may include the pair.
        rivals = [
            model
            for model in listed
            if has_pair(model.languages, *pair) or (model.is_stopgap and not model.exists)
        ]
        serving += sorted(rivals, key=lambda model: -model.config.priority)[:1]
    if not serving or not all(model.is_stopgap for model in serving):
        return 0
    return max(model.config.priority for model in serving) + 1
