"""An evaluation as a table of scores, followed by the lines that explain them."""

from collections.abc import Sequence

from ct2serve.cli.reports.table import print_rows
from ct2serve.converters.disk import size_text
from ct2serve.workflows.evaluate.report import (
    METRICS,
    SIGNIFICANT,
    DifferingLine,
    Evaluation,
    ScoredLine,
    ScoredPass,
)

_HEAD = ["", "Bundle", "Id", "Compute", "Beam", "chrF", "BLEU", "Lines/s", "Size", "Warnings"]


def print_evaluation(report: Evaluation) -> None:
    entries = report.models
    print(f"{report.lines:,} lines, {report.source} into {report.target}\n")
    head = [*_HEAD, *_shares(entries[0])]
    _print_table([head, *(_row(number, entry) for number, entry in enumerate(entries, 1))])
    print()
    rows = [(name, report.signatures[key]) for key, name in METRICS.items()]
    if len(entries) > 1:
        method = f"paired bootstrap, {report.resamples:,} resamples"
        rows.append(("p", f"against the first, by {method}; * is below {SIGNIFICANT}"))
    for number, entry in enumerate(entries, 1):
        if counts := ", ".join(f"{code} ({count})" for code, count in entry.warnings.items()):
            rows.append((f"Warnings of {number}", counts))
    print_rows(rows + [("Note", note) for note in report.notes])
    for number, entry in enumerate(entries, 1):
        if entry.against_first and entry.differing_lines:
            count = entry.against_first.changed_lines
            print(f"\n{number} differs from 1 in {count:,} lines, and most in these:")
            _print_lines(entry.differing_lines, number)
        elif len(entries) == 1 and entry.lowest_lines:
            print("\nThe lines that are furthest from their reference:")
            _print_lines(entry.lowest_lines, number)


def _row(number: int, entry: ScoredPass) -> list[str]:
    return [
        str(number),
        entry.bundle,
        entry.bundle_id or "none",
        entry.compute_type,
        str(entry.beam_size),
        *(_score(entry, key) for key in METRICS),
        f"{entry.lines_per_second:,.1f}",
        size_text(entry.size_bytes),
        str(sum(entry.warnings.values())),
        *(f"{share:.2%}" for share in _shares(entry).values()),
    ]


def _shares(entry: ScoredPass) -> dict[str, float]:
    """The shares of the lines that have warnings, by their columns' headings."""
    shares = {"Flagged": entry.flagged_share, "Meaning changed": entry.meaning_changed_share}
    return {heading: share for heading, share in shares.items() if share is not None}


def _score(entry: ScoredPass, metric: str) -> str:
    score = f"{entry.score(metric):.2f}"
    if not (change := entry.change(metric)):
        return score
    mark = "*" * change.significant
    return f"{score} ({change.difference:+.2f}, p {change.p_value:.3f}{mark})"


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print_rows([(row[0], "  ".join(map(str.ljust, row[1:], widths[1:])).rstrip()) for row in rows])


def _print_lines(lines: Sequence[ScoredLine], number: int) -> None:
    rows = []
    for line in lines:
        rows += [(f"  Line {line.line}", line.source), ("    reference", line.reference)]
        if isinstance(line, DifferingLine):
            rows.append((f"    1, chrF {line.first_chrf:.0f}", line.first_translation))
        rows.append((f"    {number}, chrF {line.chrf:.0f}", line.translation))
    print_rows(rows)
