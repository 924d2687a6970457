"""`ct2serve shortlist`: write a faster copy of a bundle, which scores only the likely tokens."""

import argparse
import dataclasses
import json
from pathlib import Path

from ct2serve.cli.flags import up_to_100
from ct2serve.cli.footprint import footprint_of_trial
from ct2serve.cli.reports.progress import TerminalListener
from ct2serve.cli.reports.table import print_rows
from ct2serve.workflows.shortlist.run import ShortlistSettings, make_shortlist


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bundle", type=Path, metavar="BUNDLE")
    add("--text", type=Path, required=True, metavar="FILE", help="a few hundred sentences")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="where the copy goes")
    add("--source-lang", metavar="L", help="default: the bundle's only one, or the text's")
    add("--target-lang", metavar="L", action="append", default=[], help="may be given again")
    for name, meaning in (
        ("unchanged", "the percentage of translations that must stay the same"),
        ("chrf", "the least chrF against the original's translations"),
        ("speedup", "how much faster batches or lone sentences must get"),
    ):
        default = getattr(ShortlistSettings, f"min_{name}")
        described = f"{meaning} (default: {default})"
        add(f"--min-{name}", type=up_to_100, default=default, metavar="N", help=described)
    add("--force", action="store_true", help="replace a model that is at --output")
    add("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    settings = ShortlistSettings(
        bundle=arguments.bundle,
        text=arguments.text,
        output=arguments.output,
        source_lang=arguments.source_lang,
        target_langs=arguments.target_lang,
        min_unchanged=arguments.min_unchanged,
        min_chrf=arguments.min_chrf,
        min_speedup=arguments.min_speedup,
        force=arguments.force,
    )
    footprint_of_trial([settings.text], [settings.bundle]).check()
    outcome = make_shortlist(settings, TerminalListener())
    shortlist, effect = outcome.shortlist, outcome.effect
    if arguments.json:
        counts = {"learnt_from": outcome.learnt_from, "held_back": outcome.held_back}
        print(json.dumps(shortlist.model_dump() | counts | dataclasses.asdict(effect), indent=2))
        return 0
    rows = [
        ("Shortlist", f"{shortlist.tokens:,} tokens, from {outcome.learnt_from:,} sentences"),
        ("Speed", effect.describe_speed()),
        ("Output", f"{effect.describe_output()}, on {outcome.held_back} other sentences"),
    ]
    print_rows(rows)
    return 0
