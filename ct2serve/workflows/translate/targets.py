"""The languages of a run, and the names that have `{lang}` in the place of one."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.language_tags import standard_tag

LANG = "{lang}"

Target = str | None  # as the user spelt it; None leaves the choice to the models


def listed(typed: Iterable[str]) -> list[str]:
    """Each of `typed` is one language, or several with commas between them."""
    return [code for each in typed for code in map(str.strip, each.split(",")) if code]


def has_lang(name: object) -> bool:
    return isinstance(name, Path | str) and LANG in str(name)


def targets_for(output: object, languages: Sequence[str]) -> tuple[Target, ...]:
    """Each language once. Two spellings of one are both kept only if they name two outputs."""
    first_spellings: dict[str, str] = {}
    for code in languages:
        first_spellings.setdefault(code.lower() if has_lang(output) else standard_tag(code), code)
    targets = tuple(first_spellings.values())
    if len(targets) > 1 and not has_lang(output):
        raise UserError(
            f"There are several target languages ({', '.join(targets)}) and only one output. "
            f"Put {LANG} in the name of the output, as in locales/{LANG}.json."
        )
    return targets or (None,)


def filled(name: Path, target: Target) -> Path:
    if has_lang(name) and not target:
        raise UserError(f"{name} has {LANG}, and no target language is named. Name one or more.")
    return Path(str(name).replace(LANG, target or ""))


def shared_folder(folder: Path) -> Path:
    """The deepest part of `folder` that is the same for every language."""
    return next(each for each in (folder, *folder.parents) if not has_lang(each))
