"""Whether real interface strings come through whole, as judged by gettext's own tools.

    python benchmarks/interface_strings.py MODEL CATALOGUE.mo... --target de [--show 40]

Give it compiled catalogues in the target language, such as Debian's in /usr/share/locale. Their
English strings are translated, and the human translations tell which strings are format strings and
which labels have a shortcut. Needs gettext. It exits with 1 if a string broke with no warning.
"""

import argparse
import ast
import json
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import ct2serve

STRING = r'((?:".*"\n)+)'
ENTRY = re.compile(
    rf"^(?:msgctxt {STRING})?msgid {STRING}(?:msgid_plural {STRING})?msgstr(?:\[0\])? {STRING}",
    re.M,
)
FLAGS = ("c-format", "python-format", "python-brace-format")
DIRECTIVE = re.compile(r"%(?:\(\w+\))?[-#0-9.*$'lzhj]*(?:<\w+>|[A-Za-z%])|\{\w*\}")
CODE = re.compile(r"(?<![\w-])--[a-z][\w-]*|</?[a-z]+>|\b[A-Za-z]+(?:_[A-Za-z]+)+\b")
LONGEST = 300  # characters; longer ones are pages of help


class InterfaceString(NamedTuple):
    catalogue: str
    source: str
    human: str

    @property
    def has_shortcut(self):
        """Whether this is a GTK label whose human translation also marks a shortcut with `_`."""
        marked = self.source.count("_") == self.human.count("_") == 1
        is_code = any(word in self.human for word in CODE.findall(self.source))
        return self.catalogue.startswith("gtk") and marked and not is_code


def read(path):
    text = subprocess.run(
        ["msgunfmt", "--no-wrap", path], capture_output=True, encoding="utf-8", check=True
    ).stdout
    entries = {}
    for context, source, _, human in ENTRY.findall(text):
        source, human = (ast.literal_eval(f"({string})") for string in (source, human))
        # The names of keys, such as Page_Up, are not labels.
        if 0 < len(source) <= LONGEST and "keyboard label" not in context:
            entries[source] = InterfaceString(path.stem, source, human)
    return list(entries.values())


def sample(paths, size):
    """Every label that has a shortcut, and up to `size` other strings from each catalogue."""
    rng, chosen = random.Random(1), []
    for path in paths:
        entries = read(path)
        others = [entry for entry in entries if not entry.has_shortcut]
        chosen += [entry for entry in entries if entry.has_shortcut]
        chosen += rng.sample(others, min(size, len(others)))
    return chosen


def rejected(pairs, flag, *options):
    """The indices of the (source, translation) pairs that msgfmt finds fault with."""
    lines = ['msgid ""', 'msgstr "Content-Type: text/plain; charset=UTF-8\\n"', "", ""]
    for index, pair in enumerate(pairs):
        source, output = (json.dumps(text, ensure_ascii=False) for text in pair)
        lines += [f"#, {flag}", f'msgctxt "{index}"', f"msgid {source}", f"msgstr {output}"]
    command = ["msgfmt", "--check-format", *options, "--output-file=/dev/null", "-"]
    run = subprocess.run(command, input="\n".join(lines), capture_output=True, encoding="utf-8")
    return {(int(line) - 1) // 4 - 1 for line in re.findall(r"^<stdin>:(\d+):", run.stderr, re.M)}


def faults(entries, outputs):
    """For each string, what is wrong with its translation."""
    found = [[] for _ in entries]
    machine = [(entry.source, output) for entry, output in zip(entries, outputs, strict=True)]
    human = [(entry.source, entry.human) for entry in entries]
    for flag in FLAGS:
        for index in rejected(machine, flag) - rejected(human, flag):
            if DIRECTIVE.search(entries[index].source):
                found[index].append(flag)
    for index in rejected(machine, "no-c-format", "--check-accelerators=_"):
        if entries[index].has_shortcut:
            found[index].append("shortcut")
    for entry, output, own in zip(entries, outputs, found, strict=True):
        had, has = (re.search(r"[^\W\d_]", DIRECTIVE.sub("", t)) for t in (entry.source, output))
        if had and not has:
            own.append("emptied")
        if output.count("\n") != entry.source.count("\n"):
            own.append("lines")
        kept = [word for word in CODE.findall(entry.source) if word in entry.human]
        if not entry.has_shortcut and any(word not in output for word in kept):
            own.append("code")
    return found


def report(entries, results, show):
    """Print the figures, and return how many strings broke with no warning."""
    outputs = [result.text for result in results]
    found = faults(entries, outputs)
    print(f"{len(entries)} strings: {dict(Counter(entry.catalogue for entry in entries))}")
    warned = Counter(code for result in results for code in {w.code for w in result.warnings})
    print(f"{sum(bool(result.warnings) for result in results)} have a warning: {dict(warned)}")
    silent = [n for n, result in enumerate(results) if found[n] and not result.warnings]
    print(f"{sum(map(bool, found))} are broken, {len(silent)} of them with no warning")
    for index in silent:
        print(f"  {found[index]} {entries[index].source!r} -> {outputs[index]!r}")

    def bare(label):
        return label.replace("_", "").rstrip(" :.…").lower()

    labels = [(e, output) for e, output in zip(entries, outputs, strict=True) if e.has_shortcut]
    differ = [(e, output) for e, output in labels if bare(e.human) != bare(e.source)]
    copied = [e.source for e, output in differ if bare(output) == bare(e.source)]
    if differ:
        print(
            f"{len(labels)} labels have a shortcut. Of the {len(differ)} that the catalogue "
            f"translates, we translate {1 - len(copied) / len(differ):.1%}. Not: {copied}"
        )
    for index in random.Random(2).sample(range(len(entries)), min(show, len(entries))):
        codes = [warning.code for warning in results[index].warnings]
        print(f"{entries[index].source!r}\n    {outputs[index]!r} {codes or ''}")
    return len(silent)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("catalogues", type=Path, nargs="+")
    parser.add_argument("--target", default="de")
    parser.add_argument("--each", type=int, default=200, help="strings of each catalogue")
    parser.add_argument("--show", type=int, default=0, help="print so many translations")
    arguments = parser.parse_args()
    chosen = sample(arguments.catalogues, arguments.each)
    with ct2serve.Translator(arguments.model) as translator:
        texts = [entry.source for entry in chosen]
        translations = translator.translate(texts, source="en", target=arguments.target)
    sys.exit(bool(report(chosen, translations, arguments.show)))
