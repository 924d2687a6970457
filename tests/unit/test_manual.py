"""The manual agrees with the code."""

import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOPS = (ROOT, ROOT / "ct2serve")
DOCS = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *DOCS]
SOURCES = ("benchmarks", "converters", "ct2serve", "docker", "server", "tests")


def test_the_architecture_page_has_import_linters_layers():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    layered = [each for each in contracts["contracts"] if each["type"] == "layers"]
    assert all(each["exhaustive"] for each in layered)
    layers = "\n".join(layered[0]["layers"])
    assert f"```\n{layers}\n```" in (ROOT / "docs/architecture.md").read_text()


def test_the_architecture_page_names_files_that_exist():
    named = re.findall(r"`(\w+/[\w/.]*)`", (ROOT / "docs/architecture.md").read_text())
    missing = [name for name in named if not any((top / name).exists() for top in TOPS)]
    assert len(named) > 10 and missing == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    prose = re.sub(r"```.*?```|``.*?``|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readmes_table_links_to_every_page():
    table = "\n".join(re.findall(r"^\|.*", (ROOT / "README.md").read_text(), re.M))
    linked = {ROOT / name for name in re.findall(r"\]\((docs/[^)#]*)", table)}
    assert linked == set(DOCS)


def test_every_page_that_the_source_or_a_docker_file_names_exists():
    files = [*ROOT.iterdir(), *(path for top in SOURCES for path in (ROOT / top).rglob("*"))]
    named = {
        (name.decode(), str(path.relative_to(ROOT)))
        for path in files
        # A wheel or a checkpoint under docker/ is large, and a .pyc may be out of date.
        if path.is_file() and path.suffix != ".pyc" and path.stat().st_size < 2**20
        for name in re.findall(rb"(?<![\w/])docs/[\w/-]+\.md", path.read_bytes())
    }
    assert ("docs/how-to/deploy.md", "docker/Dockerfile") in named
    assert {(name, where) for name, where in named if not (ROOT / name).exists()} == set()
