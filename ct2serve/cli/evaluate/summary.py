"""The report of `evaluate` as text, and the thresholds that set its exit status."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ct2serve.cli.evaluate.scores import METRICS, SIGNIFICANT
from ct2serve.cli.table import print_rows
from ct2serve.converters.disk import size_text

Entry = Mapping[str, Any]  # one of the report's `models`


def label(number: int, entry: Entry) -> str:
    return f"{number}. {entry['bundle']} ({entry['compute_type']}, beam {entry['beam_size']})"


def shortfalls(
    entries: Sequence[Entry], least: Mapping[str, float | None], fail_if_worse: bool
) -> Iterator[str]:
    """A sentence for each threshold that an entry misses."""
    for number, entry in enumerate(entries, 1):
        for key, name in METRICS.items():
            if (threshold := least[key]) is not None and entry[key] < threshold:
                yield f"{label(number, entry)}: {name} {entry[key]:.2f} is below {threshold:g}."
            change = entry["against_first"] and entry["against_first"][key]
            if fail_if_worse and change and change["significant"] and change["difference"] < 0:
                yield (
                    f"{label(number, entry)}: {name} is {-change['difference']:.2f} below the "
                    f"first's (p = {change['p_value']:.3f})."
                )


def print_summary(report: Mapping[str, Any]) -> None:
    entries = report["models"]
    print(f"{report['lines']:,} lines, {report['source']} into {report['target']}\n")
    _print_table([_HEAD, *(_row(number, entry) for number, entry in enumerate(entries, 1))])
    print()
    rows = [(name, report["signatures"][key]) for key, name in METRICS.items()]
    if len(entries) > 1:
        method = f"paired bootstrap, {report['resamples']:,} resamples"
        rows.append(("p", f"against the first, by {method}; * is below {SIGNIFICANT}"))
    for number, entry in enumerate(entries, 1):
        if counts := ", ".join(f"{code} ({count})" for code, count in entry["warnings"].items()):
            rows.append((f"Warnings of {number}", counts))
    print_rows(rows + [("Note", note) for note in report["notes"]])
    for number, entry in enumerate(entries, 1):
        if lines := entry["differing_lines"]:
            count = entry["against_first"]["changed_lines"]
            print(f"\n{number} differs from 1 in {count:,} lines, and most in these:")
            _print_lines(lines, number)
        elif len(entries) == 1 and (lines := entry["lowest_lines"]):
            print("\nThe lines that are furthest from their reference:")
            _print_lines(lines, number)


_HEAD = ["", "Bundle", "Id", "Compute", "Beam", "chrF", "BLEU", "Lines/s", "Size", "Warnings"]


def _row(number: int, entry: Entry) -> list[str]:
    return [
        str(number),
        entry["bundle"],
        entry["bundle_id"] or "none",
        entry["compute_type"],
        str(entry["beam_size"]),
        *(_score(entry, key) for key in METRICS),
        f"{entry['lines_per_second']:,.1f}",
        size_text(entry["size_bytes"]),
        str(sum(entry["warnings"].values())),
    ]


def _score(entry: Entry, key: str) -> str:
    if not entry["against_first"]:
        return f"{entry[key]:.2f}"
    change = entry["against_first"][key]
    mark = "*" * change["significant"]
    return f"{entry[key]:.2f} ({change['difference']:+.2f}, p {change['p_value']:.3f}{mark})"


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print_rows([(row[0], "  ".join(map(str.ljust, row[1:], widths[1:])).rstrip()) for row in rows])


def _print_lines(lines: Sequence[Entry], number: int) -> None:
    rows = []
    for line in lines:
        rows += [(f"  Line {line['line']}", line["source"]), ("    reference", line["reference"])]
        if "first_chrf" in line:
            rows.append((f"    1, chrF {line['first_chrf']:.0f}", line["first_translation"]))
        rows.append((f"    {number}, chrF {line['chrf']:.0f}", line["translation"]))
    print_rows(rows)
