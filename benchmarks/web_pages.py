"""Whether real web pages keep their elements in translation, as another HTML parser sees it.

    python benchmarks/web_pages.py MODEL FOLDER... --target de --output out/

Each folder is a manual in English, such as /usr/share/doc/python3.11/html from Debian's
python3.11-doc, /usr/share/doc/apache2-doc/manual/en from apache2-doc, and
/usr/share/doc/maint-guide/html from maint-guide. A seeded sample of its shorter pages is
translated, with their attributes. Needs html5lib, which the pipeline does not use.
"""

import argparse
import asyncio
import random
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

import html5lib

from ct2serve.core.local import open_model
from ct2serve.core.options import Options

CODE = {"code", "kbd", "pre", "samp", "script", "style", "tt", "var"}
PHRASING = {"a", "abbr", "b", "cite", "dfn", "em", "i", "small", "span", "strong", "u"}
FOR_PEOPLE = {"alt", "aria-label", "content", "placeholder", "summary", "title", "value"}
WORD = re.compile(r"[^\W\d_]{2,}")
CONTENT = re.compile(r"[^\W_]")
PAGE_WORDS = range(60, 1200)  # enough to be more than a stub, few enough for a CPU


def parse(page):
    return html5lib.parse(page, namespaceHTMLElements=False)


def children(element):
    return [child for child in element if isinstance(child.tag, str)]


def own_text(element):
    return (element.text or "") + " ".join(child.tail or "" for child in element)


def all_text(element):
    return " ".join([own_text(element), *map(all_text, children(element))])


def prose(element):
    if element.tag in CODE:
        return ""
    return " ".join([own_text(element), *map(prose, children(element))])


def identity(element):
    """All that a translation must not change in an element, whatever the order inside it."""
    attributes = sorted((k, "" if k in FOR_PEOPLE else v) for k, v in element.attrib.items())
    inside = [all_text(element)] if element.tag in CODE else map(identity, children(element))
    return repr((element.tag, attributes, hash(tuple(sorted(inside)))))


def faults(before, after, counts, in_sentence=False):
    """Each fault, with the text of the element that has it. `counts` are of what was looked at."""
    counts["elements"] += 1
    if CONTENT.search(all_text(before)) and not CONTENT.search(all_text(after)):
        yield "emptied", all_text(before)
    if before.tag in CODE:
        return
    has_words = bool(WORD.search(own_text(before)))
    in_sentence = has_words or (in_sentence and before.tag in PHRASING)
    if not in_sentence and WORD.search(own_text(after)):
        yield "words outside their element", all_text(before)
    if len(WORD.findall(own_text(before))) >= 3:
        counts["texts"] += 1
        counts["changed"] += own_text(before).split() != own_text(after).split()
    old, new = ([identity(child) for child in children(each)] for each in (before, after))
    if sorted(old) != sorted(new):
        yield "broken", all_text(before)
        return
    if old != new and not in_sentence:
        yield "reordered", all_text(before)
    twins = defaultdict(list)
    for key, child in zip(new, children(after), strict=True):
        twins[key].append(child)
    for key, child in zip(old, children(before), strict=True):
        yield from faults(child, twins[key].pop(0), counts, in_sentence)


def sample(folder, count):
    paths = sorted(path for path in folder.rglob("*.html") if path.stat().st_size < 40_000)
    random.Random(1).shuffle(paths)
    for path in paths:
        page = path.read_text(encoding="utf-8")
        if count and len(WORD.findall(prose(parse(page)))) in PAGE_WORDS:
            count -= 1
            yield path, page


async def main(arguments):
    pages = [page for folder in arguments.folders for page in sample(folder, arguments.pages)]
    options = Options(
        source="en", target=arguments.target, format="html", translate_attributes=True
    )
    async with open_model(arguments.model) as service:
        results = await service.translate([page for _, page in pages], options)
    counts, found, warned = Counter(), Counter(), Counter()
    for number, ((path, page), result) in enumerate(zip(pages, results, strict=True), 1):
        warned.update(warning.code for warning in result.warnings)
        for fault, text in faults(parse(page), parse(result.text), counts):
            found[fault] += 1
            print(f"{path}: {fault}: {' '.join(text.split())[:100]}")
        if arguments.output:
            arguments.output.mkdir(parents=True, exist_ok=True)
            name = f"{number:02}-{path.name}"
            (arguments.output / name).write_text(result.text, encoding="utf-8")
    print(f"{len(pages)} pages with {counts['elements']} elements. Faults: {dict(found) or 'none'}")
    print(f"{counts['changed']} of {counts['texts']} texts of three words or more were changed")
    print(f"Warnings: {dict(warned)}")
    return bool(found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("folders", type=Path, nargs="+", metavar="folder")
    parser.add_argument("--target", default="de")
    parser.add_argument("--pages", type=int, default=9, help="from each folder")
    parser.add_argument("--output", type=Path, help="a folder for the translations, to read them")
    sys.exit(asyncio.run(main(parser.parse_args())))
