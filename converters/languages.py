"""A model's own names for its languages, and the usual codes that the stamp offers them by."""

import collections
import difflib
from collections.abc import Iterable, Mapping

import langcodes

from ct2serve.bundle.errors import UserError
from ct2serve.bundle.origin import ConvertOptions
from ct2serve.bundle.stamp import Languages
from ct2serve.converters.progress import chose

_IRREGULAR = {"ns": "nso"}  # M2M-100's Northern Sotho
_LISTED = 12


def _spellings(name: str) -> tuple[str, ...]:
    """From the shortest to the model's own."""
    code = _IRREGULAR.get(name, name)
    if len(code) <= 2 or not langcodes.tag_is_valid(code):
        return code, code, code, name
    exact = langcodes.get(code)
    macro = exact.prefer_macrolanguage()
    usual_script = langcodes.Language.make(macro.language).maximize().script
    script = None if exact.script == usual_script else exact.script
    written = code[:2] if code[2] in "_-" else None  # langcodes would turn tl into fil
    tags = (
        (written or macro.language, script),
        (written or macro.language, script, exact.territory),
        (exact.language, script, exact.territory),
    )
    return *("-".join(filter(None, parts)) for parts in tags), name


def usual_codes(names: Iterable[str]) -> dict[str, str]:
    """`eng_Latn` and `en_XX` become `en`. Two names never get one code: `fr` and `fr_CA` do not."""
    waiting = {name: _spellings(name) for name in names}
    codes = dict.fromkeys(waiting, "")
    for level in range(4):
        claims = collections.Counter(spellings[level] for spellings in waiting.values())
        for name, spellings in list(waiting.items()):
            if claims[spellings[level]] == 1 and spellings[level] not in codes.values():
                codes[name] = waiting.pop(name)[level]
    return {name: code or name for name, code in codes.items()}


def listed(flag: str | None) -> list[str]:
    return [name.strip() for name in (flag or "").split(",") if name.strip()]


def pick(flag: str | None, codes: Mapping[str, str], side: str) -> list[str]:
    """The model's own names for a flag's languages: a list with commas, or `all`."""
    if flag and flag.lower() == "all":
        return list(codes)
    names = {code.lower(): name for name, code in codes.items()}
    names |= {name.lower(): name for name in codes}
    found = []
    for typed in listed(flag):
        spellings = (typed.lower(), *(code.lower() for code in _spellings(typed)[::-1]))
        if not (name := next((names[code] for code in spellings if code in names), None)):
            near = difflib.get_close_matches(typed, list(codes), 3)
            hint = f" The nearest: {', '.join(near)}." if near and len(codes) > _LISTED else ""
            raise UserError(
                f"--{side}-lang {typed}: the model has no such {side} language. "
                f"It has {some(codes.values())}.{hint}"
            )
        found.append(name)
    return list(dict.fromkeys(found))


def one_pair(
    options: ConvertOptions, recorded: tuple[str | None, str | None] = (None, None)
) -> tuple[Languages, ...]:
    """The languages of a model that has no language tokens."""
    sources = listed(options.source_lang or recorded[0])
    targets = listed(options.target_lang or recorded[1])
    if not sources or not targets:
        raise UserError(
            "The model does not say which languages it translates. "
            "Pass --source-lang and --target-lang."
        )
    if recorded[0] != recorded[1] and (targets, sources) == tuple(map(listed, recorded)):
        raise UserError(
            f"The model was trained from {recorded[0]} into {recorded[1]}, and cannot translate "
            "the other way. Swap --source-lang and --target-lang, or leave them out."
        )
    if len(targets) > 1:
        raise UserError("The model has no language tokens, so --target-lang takes one language.")
    return report((Languages(sources=tuple(sources), targets=tuple(targets)),))


def grouped(pairs: Iterable[tuple[str, str]]) -> tuple[Languages, ...]:
    """These pairs and no others, in few groups."""
    targets: dict[str, set[str]] = {}
    for source, target in pairs:
        targets.setdefault(source, set()).add(target)
    ways = []
    for with_itself in (False, True):  # a group never translates a language into itself
        groups: dict[tuple[str, ...], list[str]] = {}
        for source, into in targets.items():
            key = tuple(sorted(into | {source} if with_itself else into))
            groups.setdefault(key, []).append(source)
        ways.append(tuple(Languages(sources=tuple(s), targets=t) for t, s in groups.items()))
    return min(ways, key=len)


def report(groups: tuple[Languages, ...]) -> tuple[Languages, ...]:
    if not any(any(group.pairs()) for group in groups):
        raise UserError("--source-lang and --target-lang leave the model no pair to translate.")
    text = some((f"{some(g.sources)} to {some(g.targets)}" for g in groups), "; ")
    chose("languages", text, "--source-lang, --target-lang")
    return groups


def some(items: Iterable[str], separator: str = ", ") -> str:
    items = list(items)
    more = f" and {len(items) - _LISTED} more" if len(items) > _LISTED else ""
    return separator.join(items[:_LISTED]) + more
