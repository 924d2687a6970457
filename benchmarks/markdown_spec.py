"""Whether every example of the CommonMark specification keeps its structure in translation.

    python benchmarks/markdown_spec.py spec.txt

Each example goes through the text pipeline twice. Behind a model that copies its input, it must
render as before. Behind one that changes every word, its tree of elements, its addresses and its
code must stay, and its words must change. The judge is GitHub's parser, cmark-gfm, which the
pipeline does not use. It follows an older specification, so markdown-it judges the few examples
that it renders wrongly. Needs cmarkgfm and html5lib.
"""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path

import cmarkgfm
import html5lib
from markdown_it import MarkdownIt

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.fake_model import FakeModel, codes

EXAMPLE = re.compile(r"^`{32} example\n(.*?)^\.\n(.*?)^`{32}$", re.M | re.S)
CODE = {"code", "pre", "script", "style", "textarea"}
ADDRESS = re.compile(r"\A\S*[:@]\S+\Z")
WORD = re.compile(r"\b(?![X]\d)[^\W\d_]+")  # not a mask such as X1


def change_every_word(sentence):
    return WORD.sub(lambda word: word[0] + "zz", sentence)


def cmark(markdown):
    return cmarkgfm.markdown_to_html(markdown, options=cmarkgfm.Options.CMARK_OPT_UNSAFE)


class Page:
    """A page's elements, comments and code in their order, and its other words."""

    def __init__(self, html):
        self.structure, self.words = [], []
        self._read(html5lib.parseFragment(html, namespaceHTMLElements=False), in_code=False)

    def _read(self, element, in_code):
        in_code = in_code or element.tag in CODE or not isinstance(element.tag, str)
        attributes = {k: k in ("alt", "title") or v for k, v in element.attrib.items()}
        self.structure.append((element.tag, attributes))
        self._text(element.text or "", in_code)
        for child in element:
            self._read(child, in_code)
            self._text(child.tail or "", in_code)
        self.structure.append("end")

    def _text(self, text, in_code):
        if in_code:
            self.structure.append(text)
        elif not ADDRESS.search(text):
            self.words += WORD.findall(text)


def main(arguments):
    examples = EXAMPLE.findall(arguments.specification.read_text(encoding="utf-8"))
    counts, warned = Counter(), Counter()
    for number, pair in enumerate(examples, 1):
        example, expected = (each.replace("→", "\t") for each in pair)
        render = cmark if cmark(example) == expected else MarkdownIt().render
        counts.update(by_cmark=render is cmark)
        copied = FakeModel(str).translate(example, format="markdown").text
        result = FakeModel(change_every_word).translate(example, format="markdown")
        before, after = Page(render(example)), Page(render(result.text))
        left = [word for word in after.words if not word.endswith("zz")]
        verdicts = {
            "copied, render the same": render(copied) == render(example),
            "copied, are the same bytes": copied == example,
            "changed, keep their tree and code": before.structure == after.structure,
            "changed, have no word left as it was": not left,
        }
        counts.update(name for name, holds in verdicts.items() if holds)
        counts.update(words=len(after.words), left=len(left))
        warned.update(set(codes(result)))
        if arguments.verbose and (not all(verdicts.values()) or result.warnings):
            failed = [name for name, holds in verdicts.items() if not holds]
            print(f"Example {number}: {failed} {codes(result)}\n  {example!r}\n  {result.text!r}")
    for name in verdicts:
        print(f"{counts[name]} of {len(examples)} examples, {name}")
    print(f"cmark-gfm judged {counts['by_cmark']} of them")
    print(f"{counts['left']} of {counts['words']} words left; examples warned: {dict(warned)}")
    required = ("copied, render the same", "changed, keep their tree and code")
    return any(counts[name] < len(examples) for name in required)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("specification", type=Path, help="spec.txt of commonmark/commonmark-spec")
    parser.add_argument("--verbose", action="store_true", help="show each example that falls short")
    sys.exit(main(parser.parse_args()))
