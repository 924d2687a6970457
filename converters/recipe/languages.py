"""Mapping a model's names for its languages, such as `eng_Latn`, to usual codes such as `en`."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence

from ct2serve.bundle.convert_options import ConvertOptions
from ct2serve.bundle.errors import UserError
from ct2serve.bundle.language_tags import base, closest, distance, iso_code, parse, usual_scripts
from ct2serve.bundle.stamp import Languages
from ct2serve.converters.progress import chose

_LISTED = 12
_CONSTITUENT = re.compile(r"\b[a-z]{2,3}(?:_[A-Za-z]{2,4})?\b")


def is_language(name: str) -> bool:
    """Whether a word of a model's card or config is a language's code."""
    return name != "mul" and parse(name) is not None


def _spellings(name: str) -> tuple[str, ...]:
    """The codes that could stand for a model's name for a language, the most usual first."""
    if not (tag := parse(name)) or (len(name) == 2 and iso_code(name)):
        return (name,) * 3
    # A territory that is written out is dropped first, since mBART's mean nothing (`ar_AR`). One
    # that the code implies is kept, since it is all that tells `pob` from `pt`.
    written_territory = bool(re.search(r"[_-]([A-Za-z]{2}|\d{3})$", name))
    codes = [
        tag.spelled(with_territory=not written_territory),
        tag.spelled(),
        tag.spelled(with_member=True),
    ]
    # `parse` would turn `tl` into `fil`. `zh_yue` is not `zh`, though.
    if name[2:3] in ("_", "-") and base(name[:2]) == base(name):
        codes = [code.replace(tag.language, name[:2].lower(), 1) for code in codes]
    return tuple(codes)


def usual_codes(names: Iterable[str]) -> dict[str, str]:
    """The code that people type for each name: `en` for `eng_Latn` and `en_XX`.

    Two names never get one code. A code that several could have goes to the one that the server
    would choose for it, and the others get a longer one: `fr` and `fr_CA` become `fr` and `fr-CA`.
    The last resort is the name itself, so `ron` and `mol` become `ro` and `mol`. The order of the
    names never decides.
    """
    codes = {name: name for name in names}
    # Among equals the first wins. Where no script is known to be the usual one, that is Latin.
    ordered = sorted(codes, key=lambda name: (not name.endswith("_Latn"), name))
    waiting = {name: _spellings(name) for name in ordered}
    given: set[str] = set()
    for level in range(3):
        claims: dict[str, list[str]] = {}
        for name, spellings in waiting.items():
            claims.setdefault(spellings[level], []).append(name)
        for code, rivals in claims.items():
            gap, winner = (len(rivals) > 1 and closest(code, rivals)) or (0, rivals[0])
            if not gap and code not in given and (code == winner or code not in codes):
                given.add(code)
                codes[winner] = code
                del waiting[winner]
    return codes


def with_constituents(declared: Sequence[str], constituents: object) -> list[str]:
    """An OPUS-MT model's source languages, with what its metadata says that they consist of.

    A group, such as `roa`, is replaced by its members. A language gains its other scripts, so that
    `zho` also reads `cmn_Hant`. The lists come from a script detector, and hold stray entries such
    as `cmn_Yiii`, so only a script in common use counts. `constituents` may be a list, a language's
    name with a list, or either as text.
    """
    found = sorted(filter(is_language, set(_CONSTITUENT.findall(str(constituents)))))
    languages = set(map(base, declared))
    if not languages & set(map(base, found)) and len(declared) <= 1:
        common = [name for name in found if _in_common_use(name)]
        covered = set(map(base, common))
        return [n for n in found if n in common or base(n) not in covered] or list(declared)
    names = list(declared)
    for name in found:
        is_new = not any(distance(name, known) in (0, 1) for known in names)
        if is_new and base(name) in languages and _in_common_use(name):
            names.append(name)
    return names


def _in_common_use(name: str) -> bool:
    """Whether the name's script is the usual one for its language in some country."""
    tag = parse(name)
    assert tag
    scripts = usual_scripts(tag.language)
    return not scripts or tag.script in scripts


def listed(flag: str | None) -> list[str]:
    """The items of a flag's value, which has commas between them."""
    return [name.strip() for name in (flag or "").split(",") if name.strip()]


def pick(flag: str | None, codes: Mapping[str, str], side: str) -> list[str]:
    """The model's own names for the languages in a flag, whose value is `all` or has commas."""
    if flag and flag.lower() == "all":
        return list(codes)
    names = {code.lower(): name for name, code in codes.items()}
    names |= {name.lower(): name for name in codes}
    found = []
    for typed in listed(flag):
        best = closest(typed, codes.values())
        if not (name := names.get(typed.lower()) or (best and names[best[1].lower()])):
            near = difflib.get_close_matches(typed, list(codes), 3)
            hint = f" The nearest: {', '.join(near)}." if near and len(codes) > _LISTED else ""
            raise UserError(
                f"--{side}-lang {typed}: the model has no such {side} language. "
                f"It has {first_few(codes.values())}.{hint}"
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
    """These pairs and no others, written in a small number of `Languages` groups."""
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
    """Print the languages that were chosen, and return them."""
    if not any(any(group.pairs()) for group in groups):
        raise UserError("--source-lang and --target-lang leave the model no pair to translate.")
    text = first_few((f"{first_few(g.sources)} to {first_few(g.targets)}" for g in groups), "; ")
    chose("languages", text, "--source-lang, --target-lang")
    return groups


def first_few(items: Iterable[str], separator: str = ", ") -> str:
    """The first few items, and how many more there are."""
    items = list(items)
    more = f" and {len(items) - _LISTED} more" if len(items) > _LISTED else ""
    return separator.join(items[:_LISTED]) + more
