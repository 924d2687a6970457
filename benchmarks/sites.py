"""Whether real documentation sites still work in translation, built by their own generators.

    python benchmarks/sites.py MODEL --mkdocs SITE --hugo SITE --docusaurus SITE --output out/

Give one site or several. Some pages of each are translated in one run of `ct2serve translate` on a
folder, and put into a copy of the whole site, so that the links from its other pages count too.
They are the pages with the most kinds of boxes among those with 50 to 700 words of prose, taken
from .md and .mdx files in turn. The status is 1 if the generator has a new error or warning, a
link is newly broken, a page lost a box, a link or another part, its code changed, it shows syntax
as text, or less than 95% of the paragraphs were translated. Needs lxml, and for --screenshots
Playwright and Chromium. `mkdocs`, `hugo` and `node` must be on the PATH.

These sites make no request while they are built. Turn off any plugin that does in another.

MkDocs      The source of Material for MkDocs 9.6.4 (Debian 13's source package mkdocs-material),
            built with mkdocs-material 9.6.4 and mkdocs-minify-plugin 0.8.0 from PyPI.
Hugo        docs/ in the source of Hugo 0.131.0 (Debian 13's source package hugo), built with that
            version. In content/en, delete news, showcase and functions/images/Text.md, which fetch.
Docusaurus  The classic template that create-docusaurus 3.10.2 from npm makes, with its packages
            installed. Its tutorial is short, so copy docs/ from the source of Jest 29.6.2 (Debian
            13's source package node-jest) to docs/jest. There delete Architecture.md, which needs
            another package, and Configuration.md and GettingStarted.md, which are not MDX 3.
"""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import asdict
from itertools import chain, zip_longest
from pathlib import Path
from urllib.parse import urlsplit

from site_generators import BUILT, GENERATORS, Build
from site_pages import broken_links, file_at, prose, read_page, untranslated

PAGE_WORDS = range(50, 701)  # enough to be more than a stub, few enough for a CPU
LEAST_TRANSLATED = 0.95
COMPANIONS = ("_category_.json", "*.png", "*.jpg", "*.svg")  # these go through the run as well
COMPARED = {
    "boxes": "box lost or changed",
    "code_blocks": "code block lost or changed",
    "links": "link lost",
    "parts": "part lost",
}


def copy_site(site, copy):
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(site, copy, ignore=shutil.ignore_patterns(".git", "node_modules"))
    if (site / "node_modules").exists():
        (copy / "node_modules").symlink_to(site / "node_modules")


def fingerprint(site):
    """It changes when a file of the site does, or the way in which sites are built."""
    digest = hashlib.sha256(Path(__file__).with_name("site_generators.py").read_bytes())
    tops = [path for path in site.iterdir() if path.name not in (".git", "node_modules")]
    for path in sorted(chain(tops, *(top.rglob("*") for top in tops))):
        if path.is_file():
            digest.update(f"{path} {path.stat().st_mtime_ns}".encode())
    return digest.hexdigest()[:12]


def build_original(generator, site, cache):
    """The folder of the original's HTML, and its build, which is made once."""
    copy = cache / fingerprint(site)
    record = copy / "build.json"
    if not record.exists():
        copy_site(site, copy)
        build = generator.build(copy)
        if not build.succeeded:
            sys.exit(f"{site} does not build even in English. See {copy / 'build.log'}.")
        record.write_text(json.dumps(asdict(build)))
    return copy / BUILT, Build(**json.loads(record.read_text()))


def choose(folder, built, addresses, count):
    """The pages to translate, by name, each with its paragraphs of prose."""
    by_suffix = defaultdict(list)
    for name, address in sorted(addresses.items()):
        if (folder / name).is_file() and (file := file_at(built, address)):
            page = read_page(file)
            paragraphs = prose(page, (folder / name).read_text(encoding="utf-8"))
            if sum(len(text.split()) for text in paragraphs) in PAGE_WORDS:
                by_suffix[Path(name).suffix].append((name, (page, paragraphs)))

    def richness(candidate):
        _, (page, _) = candidate
        return len({kind for kind, _ in page.boxes}), page.boxes.total(), page.links.total()

    rankings = [sorted(each, key=richness, reverse=True) for each in by_suffix.values()]
    chosen = list(filter(None, chain(*zip_longest(*rankings))))[:count]
    if len(chosen) < count:
        sys.exit(f"{folder} has {len(chosen)} pages of a fitting length. Ask for fewer --pages.")
    return dict(chosen)


def translate(names, folder, work, arguments):
    """Replace these pages of the folder, and the files beside them. Returns the exit status."""
    # The pages stay inside the project, whose config shows the command which generator it is.
    source, translated = folder / "to-translate", work / "translated"
    beside = {(folder / name).parent for name in names}
    companions = [path for each in beside for pattern in COMPANIONS for path in each.glob(pattern)]
    for path in [folder / name for name in names] + companions:
        moved = source / path.relative_to(folder)
        moved.parent.mkdir(parents=True, exist_ok=True)
        path.rename(moved)
    if arguments.untouched:
        shutil.copytree(source.rename(work / "source"), folder, dirs_exist_ok=True)
        return 0
    translated.mkdir()
    command = [sys.executable, "-m", "ct2serve.cli", "translate", source]
    command += ["--output-dir", translated, "--model", arguments.model, "--source-lang", "en"]
    command += ["--target-lang", arguments.target, "--beam-size", "1", "--copy-others"]
    with (work / "translate.log").open("w") as log:
        status = subprocess.call(command, stdout=log, stderr=log)
    source.rename(work / "source")
    shutil.copytree(translated, folder, dirs_exist_ok=True)
    return status


def build_translation(generator, names, work, known):
    """The build, and every new complaint on the way to it.

    A page that stops the generator is put back in English, so that the others can be judged.
    """
    copy, complaints, left = work / "site", [], set(names)
    while True:
        build = generator.build(copy)
        new = [line for line in build.complaints if line not in known]
        complaints += [line for line in dict.fromkeys(new) if line not in complaints]
        errors = "\n".join(line for line in new if "error" in line.lower())
        blamed = {name for name in left if f"{generator.pages}/{name}" in errors}
        if build.succeeded or not blamed:
            return build, complaints
        left -= blamed
        for name in blamed:
            shutil.copy(work / "source" / name, copy / generator.pages / name)


def compare(name, before, after):
    """Each fault of one page, as its kind and what it is about."""
    for field, fault in COMPARED.items():
        for lost in (getattr(before, field) - getattr(after, field)).elements():
            yield fault, f"{name}: {lost!r}"
    for added in (after.code_blocks - before.code_blocks).elements():
        yield "new code block", f"{name}: {added!r}"
    for mark in (after.syntax - before.syntax).elements():
        yield "syntax shown as text", f"{name}: {mark}"


def screenshot(built, address, picture):
    """The browser is given the site's files from the disk, and any other request is refused."""
    from playwright.sync_api import sync_playwright

    def answer(route):
        url = urlsplit(route.request.url)
        if url.netloc == "localhost" and (file := file_at(built, url.path)):
            route.fulfill(path=file)
        else:
            route.abort()

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=flags) as browser,
    ):
        page = browser.new_page(viewport={"width": 1280, "height": 2400})
        page.route("**/*", answer)
        page.goto(f"http://localhost{address}", wait_until="networkidle", timeout=120_000)
        page.screenshot(path=picture, timeout=120_000)


def judge_pages(chosen, built, addresses):
    """The faults of the translated pages, and the share of their paragraphs that is translated."""
    faults, old, new, translated = [], Counter(), Counter(), 0
    for name, (before, paragraphs) in chosen.items():
        old.update({field: getattr(before, field).total() for field in COMPARED})
        if name not in addresses or not (file := file_at(built, addresses[name])):
            faults.append(("page lost", name))
            continue
        after = read_page(file)
        new.update({field: getattr(after, field).total() for field in COMPARED})
        faults += compare(name, before, after)
        english = untranslated(paragraphs, after)
        translated += len(paragraphs) - len(english)
        for text in english:
            print(f"  not translated: {name}: {text[:100]}")
    total = sum(len(paragraphs) for _, paragraphs in chosen.values())
    figures = [f"{field.replace('_', ' ')}: {old[field]} -> {new[field]}" for field in COMPARED]
    figures.append(f"paragraphs translated: {translated} of {total} ({translated / total:.1%})")
    return faults, figures, translated / total


def measure(kind, site, arguments):
    """Print what became of one site, and return whether it passed."""
    generator, work = GENERATORS[kind], arguments.output.resolve() / kind
    cache = (arguments.cache or arguments.output / "cache").resolve() / kind
    original, before = build_original(generator, site, cache)
    chosen = choose(site / generator.pages, original, before.addresses, arguments.pages)
    print(f"{kind}: {len(chosen)} pages: {' '.join(chosen)}", flush=True)

    for folder in ("source", "translated"):
        shutil.rmtree(work / folder, ignore_errors=True)
    copy_site(site, work / "site")
    status = translate(chosen, work / "site" / generator.pages, work, arguments)
    faults = [("translation failed", f"see {work / 'translate.log'}")] if status else []
    after, complaints = build_translation(generator, chosen, work, before.complaints)
    faults += [("new error or warning", line) for line in complaints]
    figures, share, built = [], 0, work / "site" / BUILT
    if after.succeeded:
        old, new = broken_links(original), broken_links(built)
        faults += [("new broken link", link) for link in sorted(new - old)]
        found, figures, share = judge_pages(chosen, built, after.addresses)
        faults += found
        figures.insert(0, f"broken links and anchors in the whole site: {len(old)} -> {len(new)}")
        if arguments.screenshots and (address := after.addresses.get(next(iter(chosen)))):
            screenshot(built, address, work.with_suffix(".png"))
    else:
        faults.append(("build failed", f"see {work / 'site/build.log'}"))

    for fault, subject in faults:
        print(f"  {fault}: {subject[:240]}")
    counts = dict(Counter(fault for fault, _ in faults))
    for line in [f"new errors and warnings: {len(complaints)}", *figures]:
        print(f"{kind}: {line}")
    print(f"{kind}: faults: {counts or 'none'}\n", flush=True)
    return not faults and share >= LEAST_TRANSLATED


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    for kind in GENERATORS:
        parser.add_argument(f"--{kind}", type=Path, metavar="SITE", help="the folder of its config")
    parser.add_argument("--output", type=Path, required=True, help="a folder for pages and builds")
    parser.add_argument("--cache", type=Path, help="for the originals' builds; default: in OUTPUT")
    parser.add_argument("--target", default="de")
    parser.add_argument("--pages", type=int, default=15, help="from each site")
    parser.add_argument("--screenshots", action="store_true", help="of each site's first page")
    parser.add_argument(
        "--untouched", action="store_true", help="translate nothing, which must show no fault"
    )
    arguments = parser.parse_args()
    sites = {kind: site.resolve() for kind in GENERATORS if (site := getattr(arguments, kind))}
    if not sites:
        parser.error("give a site with --mkdocs, --hugo or --docusaurus")
    passed = [measure(kind, site, arguments) for kind, site in sites.items()]
    sys.exit(not all(passed))
