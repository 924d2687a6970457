"""What the text pipeline costs a translation, in chrF, and whether planted spans come back.

    python benchmarks/text_quality.py MODEL SOURCE_FILE REFERENCE_FILE --target de

The files hold one sentence a line, such as NTREX's. Needs sacrebleu.
"""

import argparse
import asyncio
import html
import random
import re
import time
from collections import Counter
from pathlib import Path

from sacrebleu.metrics import CHRF

from ct2serve.core.job import Job
from ct2serve.core.local import open_model

SPANS = [
    "{name}", "{{user}}", "%s", "%1$d", "%(count)d", "${total}",
    "https://example.com/green-house?id=4", "help@example.org", "`make all`", "🎉",
]  # fmt: skip
TAGS = [("<b>", "</b>"), ('<a href="/a?b=1&amp;c=2">', "</a>"), ("<em class='x'>", "</em>")]
NAME = re.compile(r"(?<=[a-z,] )(?:[A-Z][a-z]{2,}|\d{2,4})(?=[ ,.])")


def chrf(outputs, references):
    return CHRF().corpus_score(outputs, [references]).score


def plant(source, reference, rng):
    """A sentence as HTML with a span and a pair of tags, and the word that the span replaced.

    A placeholder stands for a name or a number, so it replaces one that the reference has too.
    In a sentence with none, it is put between two words.
    """
    span, (opening, closing) = rng.choice(SPANS), rng.choice(TAGS)
    shared = [found for found in NAME.finditer(source) if found[0] in reference]
    if shared:
        found = rng.choice(shared)
        word, start, end = found[0], found.start(), found.end()
        source = source[:start] + "\0" + source[end:]
    else:
        word, words = "", source.split()
        words.insert(rng.randrange(len(words) + 1), "\0")
        source = " ".join(words)
    words = html.escape(source, quote=False).replace("\0", span).replace("make all", "make\0all")
    words = words.split()
    first = rng.randrange(len(words))
    last = min(first + rng.randrange(3), len(words) - 1)
    words[first] = opening + words[first]
    words[last] += closing
    return " ".join(words).replace("\0", " "), span, word, opening, closing


def without(text, *planted):
    for each in planted:
        text = text.replace(each, "", 1)
    return " ".join(text.split())


async def main(arguments):
    sources, references = (
        path.read_text(encoding="utf-8-sig").splitlines()[: arguments.lines]
        for path in (arguments.source_file, arguments.reference_file)
    )
    async with open_model(arguments.model) as service:

        async def run(name, texts, **options):
            started = time.process_time()
            results = await service.translate(Job(texts, "en", arguments.target, **options))
            warned = Counter(warning.code for result in results for warning in result.warnings)
            print(f"{name}: {time.process_time() - started:.1f} s of CPU, warnings {dict(warned)}")
            return [result.text for result in results]

        bare = await run("Bare model", sources, raw=True)
        plain = await run("Pipeline", sources)
        print(f"{len(sources)} plain sentences: chrF {chrf(plain, references):.2f}, ", end="")
        print(f"against {chrf(bare, references):.2f} for the bare model\n")

        rng = random.Random(1)
        chosen = rng.sample(range(len(sources)), min(arguments.planted, len(sources)))
        cases = [plant(sources[line], references[line], rng) for line in chosen]
        outputs = await run("Planted", [case[0] for case in cases], format="html")
        returned, rest, clean, wanted = 0, [], [], []
        for line, (_, span, word, opening, closing), output in zip(
            chosen, cases, outputs, strict=True
        ):
            once = all(output.count(each) == 1 for each in (span, opening, closing))
            returned += once and output.index(opening) < output.index(closing)
            rest.append(html.unescape(without(output, opening, closing, span)))
            clean.append(without(plain[line], word))
            wanted.append(without(references[line], word))
        print(f"{returned} of {len(cases)} sentences returned their span and tags once each")
        print(f"chrF on the rest: {chrf(rest, wanted):.2f}, against {chrf(clean, wanted):.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("source_file", type=Path, help="English")
    parser.add_argument("reference_file", type=Path)
    parser.add_argument("--target", default="de")
    parser.add_argument("--lines", type=int, help="use only the first so many")
    parser.add_argument("--planted", type=int, default=300)
    asyncio.run(main(parser.parse_args()))
