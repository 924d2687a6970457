"""Check the text file formats on real files.

    python benchmarks/text_formats.py FOLDER... [--model BUNDLE] [--target de] [--output DIR]

Each file is checked in three ways, and the exit status is 1 if any check fails:

copy     With a model that copies its input, only the lines that declare a language or an
         encoding change. In gettext and XLIFF, which get new translations, the sources stay.
saved    With a byte-order mark, with CRLF and with no last line end, the result is the same.
tool     The translation passes the format's own tool or parser, and has the same structure.

With no --model, a stand-in rewrites each word and adds characters that formats must escape. The
tools are msgfmt, aapt2, xmllint and ffprobe; a check whose tool is missing is reported as skipped.
"""

import argparse
import contextlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from functools import partial
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import yaml
from markdown_it import MarkdownIt

import ct2serve
from ct2serve.bundle.errors import UserError
from ct2serve.formats import FORMATS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.text_files import awkward, translated_bytes

_DECLARES = re.compile(r"""(?i)lang|locale|charset|encoding|^["']?en["']?:\s*$""")
_PLACEHOLDER = re.compile(r"\{\{[^{}]*\}\}|\{\w+\}|\$\w+\$|%\w+%")


class FormatCheckFailed(Exception):
    pass


class FormatCheckSkipped(Exception):
    pass


def kind_of(path: Path) -> str:
    text = path.read_text(errors="replace")
    if path.suffix == ".xml" and "<resources" in text:
        return "Android"
    if path.suffix in (".xlf", ".xliff"):
        return "XLIFF 2" if "srcLang" in text else "XLIFF 1"
    return {".pot": "gettext", ".po": "gettext", ".xml": "XML"}.get(
        path.suffix, FORMATS[path.suffix].name
    )


def check_copy(path: Path, target: str) -> None:
    before = path.read_bytes().decode("utf-8-sig")
    after = translated_bytes(path.read_bytes(), path.suffix, str, target).decode()
    if kind_of(path) == "gettext":
        sources = re.compile(r'(?m)^msg(?:id|ctxt)\w* "(?!"\s*^msgstr).*\s(?:^".*\s)*|^#[.:~].*')
        same(sources.findall(before), sources.findall(after), "the msgids")
    elif kind_of(path).startswith("XLIFF"):
        new_work = re.compile(
            r"\s*<(?:\w+:)?target(?:\s[^>]*)?(?:/>|(?<!/)>.*?</(?:\w+:)?target>)"
            r"""|\s(?:state|subState|approved|trgLang|target-language|encoding)=["'][^"']*.""",
            re.S,
        )
        same(new_work.sub("", before).split("\n"), new_work.sub("", after).split("\n"), "a line")
    else:
        same(before.count("\n"), after.count("\n"), "the number of lines")
        for old, new in zip(before.split("\n"), after.split("\n"), strict=True):
            if not (_DECLARES.search(new) or _DECLARES.search(old)):
                same(old, new, "a line")


def check_saved(path: Path, target: str) -> None:
    clean = path.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    expected = translated_bytes(clean, path.suffix, awkward, target)
    for name, data, wanted in [
        ("a byte-order mark", b"\xef\xbb\xbf" + clean, expected),
        ("CRLF", clean.replace(b"\n", b"\r\n"), expected.replace(b"\n", b"\r\n")),
        ("no last line end", clean.rstrip(b"\n"), expected.rstrip(b"\n")),
    ]:
        found = translated_bytes(data, path.suffix, awkward, target)
        same(wanted.split(b"\n"), found.split(b"\n"), f"with {name}, a line")


def same(before: Any, after: Any, what: str) -> None:
    if isinstance(before, list) and isinstance(after, list):
        for old, new in zip(before, after, strict=False):
            same(old, new, what)
        before, after = len(before), len(after)
    if before != after:
        raise FormatCheckFailed(f"{what} changed from {before!r:.200} to {after!r:.200}")


def run(*command: str | Path) -> str:
    if not shutil.which(command[0]):
        raise FormatCheckSkipped(f"{command[0]} is not installed")
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise FormatCheckFailed(f"{command[0]}: {done.stderr.strip()[-400:]}")
    return done.stdout


def shape(value: Any) -> Any:
    """The keys and the values, with only the placeholders of each string."""
    if isinstance(value, dict):
        return [(key, shape(member)) for key, member in value.items()]
    if isinstance(value, list):
        return [shape(item) for item in value]
    return sorted(_PLACEHOLDER.findall(value)) if isinstance(value, str) else value


def tags(page: str) -> Counter[str]:
    """The elements of a page, with their addresses."""
    found: Counter[str] = Counter()

    class Parser(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            found[f"{tag} {[value for name, value in attrs if name in ('href', 'src', 'id')]}"] += 1

    Parser().feed(page)
    return found


def structure(path: Path, schemas: dict[str, Path | None]) -> Any:
    """What the format's own tool finds in a file, apart from its words."""
    kind, text = kind_of(path), path.read_text("utf-8-sig")
    with tempfile.TemporaryDirectory() as scratch:
        if kind == "gettext":
            return run("msgfmt", "-c", "--use-fuzzy", "-o", Path(scratch, "out.mo"), path)
        if kind == "Android":
            (values := Path(scratch, "values")).mkdir()
            return run("aapt2", "compile", "-o", scratch, shutil.copy(path, values / "strings.xml"))
    if schema := schemas.get(kind):
        return run("xmllint", "--nonet", "--noout", "--schema", schema, path)
    if kind.startswith("XLIFF"):
        return run("xmllint", "--nonet", "--noout", path)
    if path.suffix in (".xml", ".xhtml"):
        return run("xmllint", "--nonet", "--xpath", "count(//*)", path)
    if path.suffix in (".srt", ".vtt"):
        entries = "packet=pts_time,duration_time"
        return run("ffprobe", "-v", "error", "-show_entries", entries, "-of", "csv", path).split()
    if path.suffix in (".json", ".arb"):
        return shape(json.loads(text))
    if path.suffix in (".yaml", ".yml"):
        documents = list(yaml.safe_load_all(text))
        # The one key at the top of a Rails file is its language.
        return shape(
            [[*d.values()] if isinstance(d, dict) and len(d) == 1 else d for d in documents]
        )
    if kind == "Markdown":
        text = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    return sorted(tags(text).items())


def check_tool(path: Path, output: Path, arguments: argparse.Namespace, translator: Any) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    if translator:
        translator.translate_file(path, output, source="en", target=arguments.target)
    else:
        output.write_bytes(
            translated_bytes(path.read_bytes(), path.suffix, awkward, arguments.target)
        )
    schemas = {"XLIFF 1": arguments.xliff1_schema, "XLIFF 2": arguments.xliff2_schema}
    try:
        # A template lacks the header that msgfmt asks for, but its translation must have it.
        before = "" if path.suffix == ".pot" else structure(path, schemas)
    except (FormatCheckFailed, ValueError, yaml.YAMLError):
        raise FormatCheckSkipped("the original does not pass") from None
    same(before, structure(output, schemas), "the structure")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--model", help="a bundle that translates from English")
    parser.add_argument("--target", default="de")
    parser.add_argument("--output", type=Path, help="keep the translations in this folder")
    parser.add_argument("--xliff1-schema", type=Path, help="an .xsd for XLIFF 1.2")
    parser.add_argument("--xliff2-schema", type=Path, help="an .xsd for XLIFF 2")
    arguments = parser.parse_args()
    suffixes = [suffix for suffix, kind in FORMATS.items() if not kind.zipped and suffix != ".txt"]
    counts: dict[str, Counter[str]] = {}
    with contextlib.ExitStack() as stack:
        output = arguments.output or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        translator = arguments.model and stack.enter_context(ct2serve.Translator(arguments.model))
        for folder in arguments.folders:
            for path in sorted(each for each in folder.rglob("*") if each.suffix in suffixes):
                result = output / folder.name / path.relative_to(folder)
                checks = {
                    "copy": partial(check_copy, path, arguments.target),
                    "saved": partial(check_saved, path, arguments.target),
                    "tool": partial(check_tool, path, result, arguments, translator),
                }
                count = counts.setdefault(kind_of(path), Counter())
                count["files"] += 1
                for name, check in checks.items():
                    try:
                        check()
                        count[name] += 1
                    except (
                        FormatCheckSkipped,
                        FormatCheckFailed,
                        UserError,
                        ValueError,
                        yaml.YAMLError,
                    ) as error:
                        verdict = "skipped" if isinstance(error, FormatCheckSkipped) else "failed"
                        count[verdict] += 1
                        print(f"{path}: {name} {verdict}: {error}", file=sys.stderr)
    columns = ("files", "copy", "saved", "tool", "skipped", "failed")
    print(f"{'':20}" + "".join(f"{name:>9}" for name in columns))
    for kind, count in sorted(counts.items()):
        print(f"{kind:20}" + "".join(f"{count[name]:9}" for name in columns))
    return int(any(count["failed"] for count in counts.values()))


if __name__ == "__main__":
    sys.exit(main())
