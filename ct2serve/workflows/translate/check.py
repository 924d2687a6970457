"""Finding what an update would change, with no model loaded and nothing written."""

import contextlib
from pathlib import Path

from ct2serve.bundle.errors import BadRequest
from ct2serve.bundle.footprint import Footprint
from ct2serve.bundle.language_tags import standard_tag
from ct2serve.core.blocks import file_languages
from ct2serve.core.config.schema import Config
from ct2serve.core.local import read_local_config
from ct2serve.core.models.folder import examine
from ct2serve.core.options import Options
from ct2serve.core.routing import Offer, Router
from ct2serve.formats.decoding import encoding_named
from ct2serve.workflows.config_files import footprint_of_config
from ct2serve.workflows.translate.footprint import check_footprint
from ct2serve.workflows.translate.item import ItemOutcome, TranslateListener
from ct2serve.workflows.translate.items import check_items
from ct2serve.workflows.translate.settings import FileSettings
from ct2serve.workflows.translate.targets import Target
from ct2serve.workflows.translate.updating import check_updatable
from ct2serve.workflows.translate.worklist import Worklist

Pair = tuple[str | None, str | None]  # a source and a target, as far as they are known


def check_worklist(
    worklist: Worklist,
    settings: FileSettings,
    listener: TranslateListener,
    source_lang: str | None = None,
    models: Path | None = None,
) -> list[ItemOutcome]:
    """A language that is not named is taken from the stamps of `models`, or else from the state."""
    assert settings.update and settings.update.is_check
    encoding_named(settings.encoding)  # raises for an unknown one
    check_updatable(worklist, settings.update)
    config = _config(models)
    others = footprint_of_config(models, config) if models and config else Footprint()
    check_footprint(worklist, settings.update, others)
    router = _router(config)
    languages = {target: _pair(router, source_lang, target) for target in worklist.targets}
    return check_items(worklist, languages, settings, listener)


def only_target(models: Path | None, source_lang: str | None) -> list[str]:
    """The one language that the models write, if their stamps leave no choice."""
    return [*filter(None, [_pair(_router(_config(models)), source_lang, None)[1]])]


def _config(models: Path | None) -> Config | None:
    """The models need not be there, so that a command can be checked where it is never run."""
    return read_local_config(models, {}) if models and models.exists() else None


def _router(config: Config | None) -> Router:
    folders = {name: examine(each) for name, each in (config.models if config else {}).items()}
    return Router(
        [Offer(name, each.languages, True) for name, each in folders.items() if each.exists]
    )


def _pair(router: Router, source: str | None, target: Target) -> Pair:
    options = Options(source=source, target=target)
    with contextlib.suppress(BadRequest):
        return file_languages(router, options)
    named = standard_tag(source) if source and not options.detects_source else None
    return named, target and standard_tag(target)
