"""What the text pipeline costs a translation, and how often its checks raise a false alarm.

    python benchmarks/text_quality.py MODEL SOURCE_FILE REFERENCE_FILE --target de [--only PART]

The files hold one sentence a line, such as NTREX's. Needs sacrebleu. The parts are:

    plain     chrF and CPU time beside raw mode, and whether planted spans and tags come back
    glossary  chrF with and without a glossary, on the lines whose reference uses its terms
    alarms    the warnings that the references get, given as if they were the model's output
"""

import argparse
import asyncio
import functools
import html
import random
import re
import time
from collections import Counter
from pathlib import Path

from sacrebleu.metrics import CHRF

from ct2serve.core.local import open_model
from ct2serve.core.options import Options
from ct2serve.text.protect.glossary import Glossary
from ct2serve.text.sentence.tries import Tries
from ct2serve.text.steps import Hypothesis, Score

SPANS = [
    "{name}", "{{user}}", "%s", "%1$d", "%(count)d", "${total}",
    "https://example.com/green-house?id=4", "help@example.org", "`make all`", "🎉",
]  # fmt: skip
TAGS = [("<b>", "</b>"), ('<a href="/a?b=1&amp;c=2">', "</a>"), ("<em class='x'>", "</em>")]
NAME = re.compile(r"(?<=[a-z,] )(?:[A-Z][a-z]{2,}|\d{2,4})(?=[ ,.])")
# Chosen by a language model from the frequent words of NTREX, with the translations that its
# German references give them.
TERMS = {
    "police": "Polizei", "government": "Regierung", "president": "Präsident", "children": "Kinder",
    "election": "Wahl", "hospital": "Krankenhaus", "company": "Unternehmen", "court": "Gericht",
    "earthquake": "Erdbeben", "players": "Spieler", "Prime Minister": "Premierministerin",
    "Supreme Court": "Supreme Court", "allegations": "Vorwürfe", "investigation": "Untersuchung",
    "statement": "Erklärung", "team": "Team", "shark": "Hai", "party": "Partei", "voters": "Wähler",
    "hearing": "Anhörung", "judge": "Richter", "students": "Schüler", "tournament": "Turnier",
    "deal": "Deal", "referendum": "Referendum", "Tories": "Tories", "nominee": "Kandidat",
    "rally": "Kundgebung",
}  # fmt: skip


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


async def translate_and_report(service, target, name, texts, **options):
    started = time.process_time()
    results = await service.translate(texts, Options(source="en", target=target, **options))
    warned = Counter(warning.code for result in results for warning in result.warnings)
    print(f"{name}: {time.process_time() - started:.1f} s of CPU, warnings {dict(warned)}")
    return [result.text for result in results]


async def plain_and_planted(run, sources, references, planted):
    bare = await run("Bare model", sources, raw=True)
    plain = await run("Pipeline", sources)
    print(f"{len(sources)} plain sentences: chrF {chrf(plain, references):.2f}, ", end="")
    print(f"against {chrf(bare, references):.2f} for the bare model\n")

    rng = random.Random(1)
    chosen = rng.sample(range(len(sources)), min(planted, len(sources)))
    cases = [plant(sources[line], references[line], rng) for line in chosen]
    outputs = await run("Planted", [case[0] for case in cases], format="html")
    returned, rest, clean, wanted = 0, [], [], []
    for line, (_, span, word, opening, closing), output in zip(chosen, cases, outputs, strict=True):
        once = all(output.count(each) == 1 for each in (span, opening, closing))
        returned += once and output.index(opening) < output.index(closing)
        rest.append(html.unescape(without(output, opening, closing, span)))
        clean.append(without(plain[line], word))
        wanted.append(without(references[line], word))
    print(f"{returned} of {len(cases)} sentences returned their span and tags once each")
    print(f"chrF on the rest: {chrf(rest, wanted):.2f}, against {chrf(clean, wanted):.2f}")


async def with_glossary(run, sources, references):
    glossary = Glossary(TERMS)
    lines = [
        (source, reference)
        for source, reference in zip(sources, references, strict=True)
        if (terms := list(glossary.find(source))) and all(t.translation in reference for t in terms)
    ]
    texts, wanted = map(list, zip(*lines, strict=True))
    free, bound = await run("No glossary", texts), await run("Glossary", texts, glossary=glossary)
    print(f"{len(texts)} lines: chrF {chrf(bound, wanted):.2f}, against {chrf(free, wanted):.2f}")


def warnings_for(source, reference, task):
    """The codes that a line gets from a model that writes its reference, whatever it is asked.

    Second tries cannot help such a model, so a line that needs one counts as flagged.
    """
    written = (*task.codec.target_prefix, *task.codec.target_tokenizer.encode(reference))
    steps, answers, tries = Tries(source).sentence(source, task), None, 0
    try:
        while True:
            asks = steps.send(answers)
            tries += sum(not isinstance(ask, Score) for ask in asks)
            answers = [(Hypothesis(written),) for _ in asks]
    except StopIteration as end:
        codes = {warning.code for warning in end.value.warnings}
        return codes or ({"second try"} if tries > 1 else set())


def false_alarms(task_for, target, sources, references):
    task = task_for("en", target)
    pairs = zip(sources, references, strict=True)
    found = [warnings_for(source.strip(), reference, task) for source, reference in pairs]
    flagged = sum(map(bool, found))
    print(
        f"{flagged} of {len(found)} references are flagged ({flagged / len(found):.2%}): ", end=""
    )
    print(dict(Counter(code for codes in found for code in codes)))
    yield from ()  # the service runs this as a pipeline, which asks the model nothing


async def main(arguments):
    sources, references = (
        path.read_text(encoding="utf-8-sig").splitlines()[: arguments.lines]
        for path in (arguments.source_file, arguments.reference_file)
    )
    target = arguments.target
    async with open_model(arguments.model) as service:
        run = functools.partial(translate_and_report, service, target)
        if arguments.only in (None, "alarms"):
            await service.run("model", [], lambda of: false_alarms(of, target, sources, references))
        if arguments.only in (None, "glossary") and target == "de":
            await with_glossary(run, sources, references)
        if arguments.only in (None, "plain"):
            await plain_and_planted(run, sources, references, arguments.planted)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("source_file", type=Path, help="English")
    parser.add_argument("reference_file", type=Path)
    parser.add_argument("--target", default="de")
    parser.add_argument("--lines", type=int, help="use only the first so many")
    parser.add_argument("--only", choices=["plain", "glossary", "alarms"])
    parser.add_argument("--planted", type=int, default=300)
    asyncio.run(main(parser.parse_args()))
