"""Which generator builds a run's Markdown pages, as the project around them shows."""

import functools
from pathlib import Path

from ct2serve.text.task import SiteGenerator
from ct2serve.workflows.translate.worklist import Worklist

_MARKDOWN = (".md", ".markdown", ".mdx")
# Each generator's config, and the folders of pages beside it. A README beside them is no page.
_LAYOUTS: dict[SiteGenerator, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "docusaurus": (("docusaurus.config.*",), ("docs", "blog", "src", "versioned_docs")),
    "hugo": (
        ("hugo.toml", "hugo.y*ml", "hugo.json", "config/_default", "archetypes"),
        ("content",),
    ),
    "mkdocs": (("mkdocs.y*ml",), ("docs",)),
}


def generator_of(worklist: Worklist) -> SiteGenerator | None:
    """None unless all the pages lie in projects of one generator."""
    pages = (item.source_file for item in worklist.items if item.suffix.lower() in _MARKDOWN)
    around = functools.cache(_around)
    found = {around(page.resolve().parent) if page else None for page in pages}
    return found.pop() if len(found) == 1 else None


def _around(folder: Path) -> SiteGenerator | None:
    for each in (folder, *folder.parents):
        if (each / ".vitepress").is_dir():
            return "vitepress"
        for name, (patterns, folders) in _LAYOUTS.items():
            configs = (path for pattern in patterns for path in each.parent.glob(pattern))
            if each.name in folders and (config := next(configs, None)):
                return "mkdocs-attr-list" if name == "mkdocs" and _has_attr_list(config) else name
    return None


def _has_attr_list(config: Path) -> bool:
    """Whether the extension is listed that reads `{ #id }`. Python's own tags in such a file keep
    a safe YAML parser from reading it."""
    lines = config.read_text("utf-8", errors="replace").splitlines()
    return any("attr_list" in line.partition("#")[0] for line in lines)
