"""How sites.py builds a site with MkDocs, Hugo or Docusaurus, and learns where each page went.

A build is given a copy of the site, which it may change, and writes its HTML into `built` there.
"""

import csv
import json
import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

BUILT = "built"
COMPLAINT = re.compile(r"WARN|ERROR|Error\b|Cause:|not found|contains an? .*link|-> linking to")
POSITION = re.compile(r"\d+:\d+")  # it moves when lines are wrapped anew
COLOUR = re.compile(r"\x1b\[[0-9;]*m")

# A broken link would end the build, and so hide every other fault. The template's `v4` flags turn
# off the older way to write a heading's id or an admonition's title, which most sites still use.
DOCUSAURUS_CONFIG = """\
import config from './docusaurus.config';
const hooks = {onBrokenMarkdownLinks: 'warn', onBrokenMarkdownImages: 'warn'};
export default {
  ...config,
  baseUrl: '/',
  onBrokenLinks: 'warn',
  onBrokenAnchors: 'warn',
  markdown: {...config.markdown, hooks},
  future: {faster: true, v4: {removeLegacyPostBuildHeadAttribute: true}},
};
"""


@dataclass(frozen=True)
class Build:
    succeeded: bool
    complaints: list[str]  # the generator's errors and warnings
    addresses: dict[str, str]  # the path of each page's URL, by its file in the folder of pages


@dataclass(frozen=True)
class Generator:
    pages: str  # the folder of pages in a site
    build: Callable[[Path], Build]


def run(command, site, **variables):
    """Whether the command succeeded, and its complaints. All that it printed is in build.log."""
    log = site / "build.log"
    with log.open("w") as file:
        environment = os.environ | variables
        status = subprocess.call(command, cwd=site, env=environment, stdout=file, stderr=file)
    lines = COLOUR.sub("", log.read_text(encoding="utf-8")).replace(f"{site}/", "").splitlines()
    complaints = [POSITION.sub("", line).strip() for line in lines if COMPLAINT.search(line)]
    return status == 0, complaints


def mkdocs(site):
    succeeded, complaints = run(["mkdocs", "build", "--site-dir", BUILT], site)
    names = (path.relative_to(site / "docs").as_posix() for path in site.glob("docs/**/*.md"))
    addresses = {name: re.sub(r"(/index|/README)?\.md$", "/", f"/{name}") for name in names}
    return Build(succeeded, complaints, addresses)


def hugo(site):
    variables = {
        "HUGO_BASEURL": "http://localhost/",
        "HUGO_ENABLEGITINFO": "false",
        "HUGO_SECURITY_HTTP_URLS": "none",  # Hugo refuses to make any request
        "HUGO_DISABLEKINDS": "rss",  # this and the next would need one
        "HUGO_PRIVACY_TWITTER_DISABLE": "true",
    }
    succeeded, complaints = run(["hugo", "--destination", BUILT], site, **variables)
    if not succeeded:
        return Build(False, complaints, {})
    listing = subprocess.check_output(
        ["hugo", "list", "all"], cwd=site, env=os.environ | variables, encoding="utf-8"
    )
    addresses = {
        row["path"].removeprefix("content/"): urlsplit(row["permalink"]).path
        for row in csv.DictReader(listing.splitlines())
    }
    return Build(True, complaints, addresses)


def docusaurus(site):
    (site / "benchmark.config.js").write_text(DOCUSAURUS_CONFIG)
    program = site / "node_modules/.bin/docusaurus"
    succeeded, complaints = run(
        [program, "build", "--config", "benchmark.config.js", "--no-minify", "--out-dir", BUILT],
        site,
        NO_UPDATE_NOTIFIER="1",
        DOCUSAURUS_NO_PERSISTENT_CACHE="true",  # it is in node_modules, which the copies share
        SKIP_HTML_MINIFICATION="true",
    )
    files = site.glob(".docusaurus/docusaurus-plugin-content-docs/default/site-*.json")
    pages = (json.loads(file.read_text(encoding="utf-8")) for file in files)
    addresses = {page["source"].removeprefix("@site/docs/"): page["permalink"] for page in pages}
    return Build(succeeded, complaints, addresses)


GENERATORS = {
    "mkdocs": Generator("docs", mkdocs),
    "hugo": Generator("content", hugo),
    "docusaurus": Generator("docs", docusaurus),
}
