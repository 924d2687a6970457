"""Which program will render a page, and how it names headings."""

import enum
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import regex

from ct2serve.text.readers import front_matter
from ct2serve.text.readers.markdown.masks import MaskedPage
from ct2serve.text.readers.markdown.parser import ParsedPage
from ct2serve.text.task import SiteGenerator


class Naming(NamedTuple):
    """How a generator makes an id of a heading's text."""

    slug: Callable[[str], str]
    separator: str  # between a slug that is already taken and its number

    def ids(self, headings: Iterable[str], taken: Iterable[str]) -> Iterator[str]:
        used, counts = set(taken), dict[str, int]()
        for heading in headings:
            name = slug = self.slug(heading)
            while name in used:
                counts[slug] = counts.get(slug, 0) + 1
                name = f"{slug}{self.separator}{counts[slug]}"
            used.add(name)
            yield name if slug else ""


_EMOJI = re.compile(r"(?<![\w:]):[a-z][\w+-]*+:")


def _github(text: str) -> str:
    return regex.sub(r"[^\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc} -]", "", text.lower()).replace(" ", "-")


def _hugo(text: str) -> str:
    return regex.sub(r"[^\p{L}\p{Nd}_ -]", "", text.strip().lower()).replace(" ", "-")


def _python_markdown(text: str) -> str:
    text = unicodedata.normalize("NFKD", _EMOJI.sub("", text)).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", text).strip().lower())


def _pymdownx(text: str) -> str:
    return re.sub(r"[^\w -]", "", _EMOJI.sub("", text).strip().lower()).replace(" ", "-")


def _vitepress(text: str) -> str:
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    slug = re.sub(r"[\s!-/:-@\[-`{-~“”‘’]+", "-", text).strip("-").lower()
    return f"_{slug}" if slug[:1].isdigit() else slug


# No way to write an id is right for all. This one breaks no build and shows nowhere, but Hugo
# drops HTML unless it is told otherwise, and Docusaurus's check of links does not see it.
HTML_ANCHOR = '<a id="%s"></a>'
_GITHUB = Naming(_github, "-")  # also that of Docusaurus, Jekyll and Astro
PYMDOWNX = Naming(_pymdownx, "_")
_MKDOCS = (Naming(_python_markdown, "_"), PYMDOWNX)  # a site may choose either


class Generator(enum.Enum):
    """The ways in which each may name a heading, and how to write an id after a heading's text."""

    UNKNOWN = (_GITHUB, *_MKDOCS), HTML_ANCHOR
    MKDOCS = _MKDOCS, HTML_ANCHOR
    MKDOCS_WITH_ATTRIBUTES = _MKDOCS, " { #%s }"  # it needs the extension `attr_list`
    HUGO = (Naming(_hugo, "-"),), " {#%s}"
    VITEPRESS = (Naming(_vitepress, "-"),), " {#%s}"
    DOCUSAURUS = (_GITHUB,), " \\{#%s}"  # MDX compiles it whatever the site's settings are

    def __init__(self, namings: tuple[Naming, ...], form: str) -> None:
        self.namings, self.form = namings, form


_KEYS = {
    Generator.HUGO: re.compile(
        r"^(?:weight|link[tT]itle|menus?|cascade|lastmod|publish[dD]ate|expiry[dD]ate|params"
        r"|(?:book|geekdoc)[A-Z]\w++):|^aliases:[\s\[\"'-]*+/",
        re.M,
    ),
    Generator.DOCUSAURUS: re.compile(
        r"^(?:sidebar_(?:label|position|class_name)|pagination_\w++|hide_table_of_contents"
        r"|hide_title|custom_edit_url|displayed_sidebar):|^id: *+['\"]?[a-z][a-z-]*+['\"]?\s*?$",
        re.M,
    ),
    Generator.MKDOCS: re.compile(r"^icon: *+(?:material|octicons|fontawesome)/|^hide:", re.M),
}
_HUGO_ARCHETYPE = [re.compile(rf"^{key}:", re.M) for key in ("date", "draft", "title")]
_HAS_LIST = ("attributes", "icon")
_SPACED_LIST = re.compile(r"(?:^|:)\{ (?:[#.]|[\w-]++=)")  # as the manuals of MkDocs write them
_DOCUSAURUS_IMPORT = re.compile(r"""['"]@(?:theme|site|docusaurus)/""")
_DOCUSAURUS_BOX = re.compile(r":{3,}+(?:note|tip|info|warning|danger|caution|important)\b")
_VITEPRESS_BOX = re.compile(r":{3,}+ (?:tip|info|warning|danger|details|code-group)\b")


_NAMED: dict[SiteGenerator, Generator] = {
    "docusaurus": Generator.DOCUSAURUS,
    "hugo": Generator.HUGO,
    "mkdocs": Generator.MKDOCS,
    "mkdocs-attr-list": Generator.MKDOCS_WITH_ATTRIBUTES,
    "vitepress": Generator.VITEPRESS,
}


def generator_of(page: MaskedPage, parsed: ParsedPage, named: SiteGenerator | None) -> Generator:
    shown = _recognise(page, parsed)
    if named == "mkdocs" and shown is Generator.MKDOCS_WITH_ATTRIBUTES:
        return shown
    return _NAMED[named] if named else shown


def _recognise(page: MaskedPage, parsed: ParsedPage) -> Generator:
    """Syntax in the body counts for more than a key of the front matter."""
    syntaxes = {tag.syntax for tag in page.tags.values()}
    lines = [entry for entry in parsed.outline if entry.type == "syntax_line"]
    modules = " ".join(page.written(mask) for mask, tag in page.tags.items() if tag.syntax == "esm")
    settings = front_matter.find(page.source.reading)
    keys = (settings and settings["yaml"]) or ""
    if "hugo" in syntaxes:
        return Generator.HUGO
    if _DOCUSAURUS_IMPORT.search(modules):
        return Generator.DOCUSAURUS
    lists = [page.written(mask) for mask, tag in page.tags.items() if tag.syntax in _HAS_LIST]
    lists += [entry.info.strip() for entry in parsed.outline if entry.type == "fence"]
    if not page.is_mdx and any(map(_SPACED_LIST.search, lists)):
        return Generator.MKDOCS_WITH_ATTRIBUTES
    if any(line.info in ("box", "tab", "block", "reference") for line in lines):
        has_lists = "attributes" in syntaxes
        return Generator.MKDOCS_WITH_ATTRIBUTES if has_lists else Generator.MKDOCS
    if "astro" in modules or "liquid" in syntaxes:  # to Jinja, `{#` would open a comment
        return Generator.UNKNOWN
    if any(_DOCUSAURUS_BOX.match(line.syntax) for line in lines):
        return Generator.DOCUSAURUS
    named = next((each for each, pattern in _KEYS.items() if pattern.search(keys)), None)
    if page.is_mdx:
        return Generator.DOCUSAURUS if named is Generator.DOCUSAURUS else Generator.UNKNOWN
    if any(_VITEPRESS_BOX.match(line.syntax) for line in lines):
        return Generator.VITEPRESS
    is_hugo = (settings and settings["toml"]) or all(key.search(keys) for key in _HUGO_ARCHETYPE)
    return named or (Generator.HUGO if is_hugo else Generator.UNKNOWN)
