"""Time and memory for zipped documents of 30 and 300 pages, and for files that must be refused.

    python benchmarks/documents.py [MODEL]

Each figure comes from a process of its own. Without a model, the file is read and written with a
made-up translation, under a 1 GiB cap on address space. With one, `ct2serve translate` runs on
the Word file too. Linear growth is a ratio of 10. The exit status is 1 if a ratio is above 15, or
if a bad file is not refused.
"""

import argparse
import io
import json
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

PARAGRAPHS_PER_PAGE = 10
WORDS = ["the", "a", "man", "woman", "dog", "red", "old", "walks", "sees", "near", "beach", "house"]
MAIN = "word/document.xml"
MIB = 2**20
TESTS = Path(__file__).parent.parent / "tests"


def paragraphs(pages):
    """Each paragraph as three pieces, of which the second is bold. No two are the same."""
    rng = random.Random(1)

    def words(count):
        return " ".join(rng.choices(WORDS, k=count))

    for _ in range(pages * PARAGRAPHS_PER_PAGE):
        yield f"A {words(15)}. The {words(8)} ", words(2), f" {words(8)}. One {words(14)}."


def long_file(suffix, pages):
    """The tests' sample of this format, with that many pages of text put into it."""
    from support.office_reading import parts, zipped
    from support.office_samples import SAMPLES, run

    odf = '<text:p>{}<text:span text:style-name="Bold">{}</text:span>{}</text:p>'
    slide = "<a:r><a:t>{}</a:t></a:r>"
    cell = '<r><t xml:space="preserve">{}</t></r>'
    bold_cell = "<r><rPr><b/></rPr><t>{}</t></r>"
    part, before, paragraph = {
        ".docx": (MAIN, "<w:p>", f"<w:p>{run('{}')}{run('{}', '<w:b/>')}{run('{}')}</w:p>"),
        ".pptx": (
            "ppt/slides/slide1.xml",
            "<a:p>",
            f'<a:p>{slide}<a:r><a:rPr b="1"/><a:t>{{}}</a:t></a:r>{slide}</a:p>',
        ),
        ".xlsx": (
            "xl/worksheets/sheet1.xml",
            "</sheetData>",
            f'<row><c t="inlineStr"><is>{cell}{bold_cell}{cell}</is></c></row>',
        ),
        ".odt": ("content.xml", "<text:p>", odf),
        ".odp": ("content.xml", "<text:p>", odf),
        ".epub": ("book/chapter 1.xhtml", "<p>", "<p>{}<b>{}</b>{}</p>"),
    }[suffix]
    contents = parts(SAMPLES[suffix]())
    text = "".join(paragraph.format(*pieces) for pieces in paragraphs(pages))
    contents[part] = contents[part].replace(before.encode(), (text + before).encode(), 1)
    return zipped(contents)


def word_file_with(name, pieces, doctype=b""):
    """A Word file whose part `name` holds these pieces. In the main part, they are the body."""
    from support.office_reading import parts
    from support.office_samples import bare_docx

    contents = parts(bare_docx("|"))
    head, tail = contents[MAIN].split(b"<w:p>|</w:p>")
    contents[MAIN] = head + tail
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        for other in contents.keys() - {name}:
            package.writestr(other, contents[other])
        with package.open(name, "w") as part:
            part.writelines([doctype, head, *pieces, tail] if name == MAIN else pieces)
    return output.getvalue()


def many_parts():
    with zipfile.ZipFile(output := io.BytesIO(), "w") as package:
        for number in range(200_000):
            package.writestr(str(number), b"")
    return output.getvalue()


def understated_size():
    data = bytearray(word_file_with("word/media/a.png", [bytes(MIB)] * 1200))
    entry = data.rindex(b"PK\x01\x02")
    data[entry + 24 : entry + 28] = (1000).to_bytes(4, "little")
    return data


def nested_entities():
    levels = (f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    doctype = f'<!DOCTYPE a [<!ENTITY e0 "a">{"".join(levels)}]>'
    return word_file_with(MAIN, [b"<w:p>&e9;</w:p>"], doctype.encode())


PARAGRAPH = b"<w:p><w:r><w:t>" + b"The dog eats the bread. " * 10 + b"</w:t></w:r></w:p>"
BAD_FILES = {
    "unpacks to 1.2 GB": lambda: word_file_with("word/media/a.png", [bytes(MIB)] * 1200),
    "the same, declared as 1 KB": understated_size,
    "200,000 parts": many_parts,
    "a path that leads outside": lambda: word_file_with("../a", [b"a"]),
    "entities worth 1 GB": nested_entities,
    "100 million characters": lambda: word_file_with(MAIN, [PARAGRAPH * 1000] * 420),
    "a paragraph of 400 MB": lambda: word_file_with(MAIN, [b"<w:p>", *[b"a" * MIB] * 400]),
    "an attribute of 400 MB": lambda: word_file_with(MAIN, [b'<a b="', *[b"a" * MIB] * 400]),
    "60 million runs": lambda: word_file_with(MAIN, [b"<w:p>", *[b"<w:r/>" * 10**5] * 600]),
    "nested 10 million deep": lambda: word_file_with(MAIN, [b"<a>" * 10**5] * 100),
    "cut short": lambda: long_file(".docx", 300)[:-5000],
}


def peak_mib():
    """Unlike `ru_maxrss`, this does not count what the parent process used."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def child(path, model):
    """Print what one file costs, beyond what loading the code costs."""
    from ct2serve.bundle.errors import RequestError
    from ct2serve.bundle.language_tags import describe
    from ct2serve.formats import read_file
    from ct2serve.formats.document import FileOptions
    from ct2serve.formats.office import docx  # noqa: F401
    from ct2serve.text.readers.codes import FlatContent

    describe("de")
    output, refusal = path.with_stem("translated"), None
    started, base = time.process_time(), peak_mib()
    if model:
        from ct2serve.cli.main import main

        arguments = [
            path,
            "-m",
            model,
            "--target-lang",
            "de",
            "--beam-size",
            "1",
            "--output",
            output,
        ]
        assert not main(["translate", *map(str, arguments)])
    else:
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        try:
            with path.open("rb") as source, output.open("wb") as target:
                (document,) = read_file(source, path.name, path.suffix, FileOptions("de"))
                flat = (FlatContent(unit.content) for unit in document.units)
                document.write([f.content(f.text.replace("e ", "é ")) for f in flat], target)
        except RequestError as error:
            refusal = error.code
    output.unlink()
    print(json.dumps([time.process_time() - started, peak_mib() - base, refusal]))


def measure(folder, suffix, data, model=None):
    (path := Path(folder, f"file{suffix}")).write_bytes(data)
    command = [sys.executable, __file__, "--child", path, *([model] if model else [])]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def report(model):
    sys.path.insert(0, str(TESTS))
    from support.office_samples import SAMPLES

    sound = True
    print(f"{'':28}{'30 pages':>20}{'300 pages':>20}{'ratios':>14}")
    with tempfile.TemporaryDirectory() as folder:
        for suffix, used in [
            *((suffix, None) for suffix in SAMPLES),
            *[(".docx", model)] * bool(model),
        ]:
            small, large = (measure(folder, suffix, long_file(suffix, n), used) for n in (30, 300))
            ratios = large[0] / small[0], large[1] / max(small[1], 1)
            sound &= max(ratios) <= 15 and not small[2] and not large[2]
            figures = "".join(f"{cpu:9.2f} s{mib:5.0f} MiB" for cpu, mib, _ in (small, large))
            name = suffix + ", with the model" * bool(used)
            print(f"{name:28}{figures}{ratios[0]:7.1f}{ratios[1]:7.1f}", flush=True)
        print()
        for name, make in BAD_FILES.items():
            cpu, mib, refusal = measure(folder, ".docx", make())
            sound &= bool(refusal)
            print(f"{name:28}{cpu:9.2f} s{mib:5.0f} MiB  {refusal or 'NOT REFUSED'}", flush=True)
    return sound


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", nargs="?", type=Path, help="a bundle that translates into German")
    parser.add_argument("--child", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        child(arguments.child, arguments.model)
    else:
        sys.exit(not report(arguments.model))
