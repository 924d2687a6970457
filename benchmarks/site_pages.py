"""What sites.py finds in a built site. It reads the HTML with lxml, and none of our readers."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from urllib.parse import unquote, urljoin, urlsplit

import lxml.html

# The first of these that a page has holds what its author wrote, without the theme's menus.
CONTENT = (
    '//*[@id="prose"]',
    '//*[contains(@class, "theme-doc-markdown")]',
    "//article",
    "//main",
    "//body",
)
CODE = {"code", "kbd", "pre", "script", "style", "svg"}
HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
PARAGRAPHS = {"dd", "dt", "figcaption", "li", "p", "summary", "td", "th"}
BOXES = {"aside", "blockquote", "details", "dl", "figure", "table"}
BLOCKS = HEADINGS | PARAGRAPHS | BOXES | {"div", "label", "ol", "ul"}
BOX_CLASS = re.compile(
    r"admonition|alert|annotate|card|columns|grid|hint|result|steps|\btab(s|bed|Item|\b)"
)
CLASS_HASH = re.compile(r"_[\w-]{4}(?!\S)")  # Docusaurus makes it of the path of the site's folder
SYNTAX = re.compile(r"\{[#:.{%]|\{ [#.]|[>%]\}\}|:::|!!!|\?\?\?|===|///|\]\(|\]\[|\*\*|`|</?\w+>")
WORD = re.compile(r"[^\W\d_]+")
# A paragraph with none of these is a list of names, or the Latin filler of an example.
ENGLISH = re.compile(
    r"\b(the|an|and|are|as|be|by|can|for|from|has|have|how|if|is|it|its|not|of|on|or|see|that|then"
    r"|this|to|use|we|when|will|with|you|your)\b"
)


@dataclass(frozen=True)
class Page:
    boxes: Counter  # each with the number of paragraphs and code blocks in it
    code_blocks: Counter
    links: Counter  # without their anchors, which may follow a translated heading
    parts: Counter  # headings, paragraphs, list items, cells, images and inline code
    syntax: Counter  # marks of Markdown or of a template, which a reader can see
    texts: list[str]  # the words of each block, in lower case and without code
    headings: list[str]


def parse(file):
    return lxml.html.document_fromstring(file.read_bytes(), lxml.html.HTMLParser(encoding="utf-8"))


def file_at(built, address):
    """The file that a web server would send for this path, or None."""
    name = posixpath.normpath(unquote(address)).strip("/")
    files = (built / name, built / name / "index.html", built / f"{name}.html")
    return next((file for file in files if file.is_file()), None)


def own_text(element):
    """The text of a block, without its code and the blocks inside it."""
    pieces = [element.text or ""]
    for child in element:
        is_inline = isinstance(child.tag, str) and child.tag not in BLOCKS | CODE
        pieces += [own_text(child) if is_inline else " ", child.tail or ""]
    return "".join(pieces)


def outside_code(element):
    """The element and all in it, but not the insides of code."""
    yield element
    if element.tag not in CODE:
        for child in element.iterchildren("*"):
            yield from outside_code(child)


def box(element):
    classes = CLASS_HASH.sub("", element.get("class", ""))
    if element.tag in BOXES or (element.tag == "div" and BOX_CLASS.search(classes)):
        inside = sum(each.tag in PARAGRAPHS | {"pre"} for each in outside_code(element))
        return f"{element.tag}.{'.'.join(sorted(classes.split()))}".rstrip("."), inside
    return None


def part(element):
    if element.tag == "code":
        return f"code {' '.join(element.text_content().split())}"
    if element.tag == "img":
        return f"img {element.get('src', '')[:200]}"
    return element.tag if element.tag in HEADINGS | PARAGRAPHS else None


def words(text):
    return WORD.findall(text.lower())


def read_page(file):
    document = parse(file)
    content = next(found[0] for path in CONTENT if (found := document.xpath(path)))
    elements = list(outside_code(content))
    blocks = [(each.tag, own_text(each)) for each in elements if each.tag in BLOCKS]
    targets = (each.get("href") for each in elements if each.tag == "a" and each.get("href"))
    return Page(
        boxes=Counter(filter(None, map(box, elements))),
        code_blocks=Counter(each.text_content() for each in elements if each.tag == "pre"),
        links=Counter(target.partition("#")[0] or "#" for target in targets),
        parts=Counter(filter(None, map(part, elements))),
        syntax=Counter(mark for _, text in blocks for mark in SYNTAX.findall(text)),
        texts=[" ".join(words(text)) for tag, text in blocks if tag not in HEADINGS],
        headings=[" ".join(words(text)) for tag, text in blocks if tag in HEADINGS],
    )


def share_found(text, pairs):
    """How much of a text, as pairs of neighbouring words, is among these pairs."""
    own = list(pairwise(text.split()))
    return sum(pair in pairs for pair in own) / len(own)


def prose(page, source):
    """The English paragraphs of four words or more that come from the page's own file.

    The others were written by the theme or included from elsewhere, and were not to be translated.
    """
    written = set(pairwise(words(source)))
    texts = (text for text in page.texts if len(text.split()) >= 4 and ENGLISH.search(text))
    return [text for text in texts if share_found(text, written) > 0.5]


def untranslated(paragraphs, page):
    """The paragraphs of which more than half is still on the page, in whichever block."""
    left = {pair for text in page.texts + page.headings for pair in pairwise(text.split())}
    return [text for text in paragraphs if share_found(text, left) > 0.5]


def broken_links(built):
    """Each link or image in the whole site that leads to no file of it, or to no anchor there."""
    anchors, links = {}, {}
    for file in built.rglob("*.html"):
        if file.name != "404.html":  # its links start with the folder of the published site
            document = parse(file)
            anchors[file] = set(document.xpath("//@id | //a/@name", smart_strings=False))
            links[file] = set(document.xpath("//a/@href | //img/@src", smart_strings=False))

    @cache
    def works(url):
        _, host, path, _, anchor = urlsplit(url)
        if host != "localhost":
            return True
        file = file_at(built, path)
        if not file or not anchor or file not in anchors:
            return bool(file)
        return unquote(anchor) in anchors[file]

    broken = set()
    for file, targets in links.items():
        name = file.relative_to(built).as_posix()
        for target in targets:
            is_rooted = target.startswith("/") and not target.startswith("//")
            page = f"http://localhost/{name}"
            if not works(f"http://localhost{target}" if is_rooted else urljoin(page, target)):
                broken.add(f"{name} -> {target}")
    return broken
