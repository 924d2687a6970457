"""A report as one web page, which has no script and loads nothing."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TextIO

from ct2serve.workflows.translate.report import STANDARD_INPUT, Entry, Report, Verdict

_NOT_IN_HTML = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
_STYLE = """
:root {
  color-scheme: light dark;
  --page: #f4f5f4; --card: #fff; --line: #dadfdd; --text: #18211f; --muted: #586562;
  --accent: #0b6e6a; --warning: #6f4a00; --error: #9c2020;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #111615; --card: #1a211f; --line: #323d3a; --text: #e7edeb; --muted: #9daba7;
    --accent: #62d0c6; --warning: #f0cd7e; --error: #ffaaa5;
  }
}
body {
  max-width: 90rem; margin: 0 auto; padding: 1rem; background: var(--page); color: var(--text);
  font: 1rem/1.45 system-ui, sans-serif; overflow-wrap: anywhere;
}
a { color: var(--accent); }
h1 { margin: 0.5rem 0; font-size: 1.5rem; }
h2 { margin: 2rem 0 0; font-size: 1.2rem; color: var(--mark, inherit); }
p { max-width: 50rem; margin: 0.25rem 0 0.75rem; color: var(--muted); }
#not-translated, #meaning-changed { --mark: var(--error); }
#file-warnings, #other-warnings { --mark: var(--warning); }
table {
  width: 100%; table-layout: fixed; border-collapse: collapse; background: var(--card);
  border-left: 0.25rem solid var(--mark, var(--line));
}
tr { border-bottom: 1px solid var(--line); break-inside: avoid; }
th, td { padding: 0.5rem 0.75rem; text-align: start; vertical-align: top; }
thead th { position: sticky; top: 0; background: var(--card); font-size: 0.875rem; }
thead th:first-child { width: 13%; }
thead th:nth-child(4) { width: 22%; }
tbody th, .checks { color: var(--muted); font-size: 0.875rem; font-weight: normal; }
td[lang] { white-space: pre-wrap; }
.checks div + div { margin-top: 0.25rem; }
strong { color: var(--mark, inherit); }
@media (max-width: 44rem) {
  thead { display: none; }
  table, tbody, tr, th, td { display: block; width: auto; }
  tr { padding: 0.25rem 0; }
  th, td { padding-block: 0.25rem; }
  td[lang] + td[lang] { margin: 0 0.75rem; border-inline-start: 2px solid var(--line); }
}
"""
_HEAD = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<main>
<h1>{title}</h1>
<p>{summary}</p>
"""
_WITH_CHECKER = (
    "Quality goes from 0 to 1. It finds gross faults of meaning, and does not rank good "
    "translations."
)
_WITHOUT_CHECKER = "There was no checker, so nothing has judged their meaning."
_SCORE = "The score is the model's own mean log-probability: the nearer to 0, the surer it was."
_SEGMENT_COLUMNS = ("Location", "Source", "Translation", "Checks")
# For each verdict: the id of its section, the heading, and what a reader should know.
_SEGMENT_SECTIONS = {
    Verdict.MEANING_CHANGED: (
        "meaning-changed",
        "Meaning may have changed",
        "These may not say what their sources say. Read them first.",
    ),
    Verdict.OTHER_WARNING: ("other-warnings", "Warnings", "A check found a fault in these."),
    Verdict.JUDGED: (
        "judged",
        "Judged, with no warning",
        "The lowest quality comes first. A wrong word or a lost “not” can still pass.",
    ),
    Verdict.NOT_JUDGED: (
        "not-judged",
        "Not judged",
        "These have no warning, but their meaning was not judged, so they may be right or wrong. "
        "The lowest score comes first.",
    ),
}


class _Section(NamedTuple):
    id: str
    heading: str
    explanation: str
    size: int
    columns: tuple[str, ...]
    rows: Iterable[str]  # the cells of each, as HTML


def write_page(report: Report, output: TextIO) -> None:
    files = list(report.files)
    subject = _file_name(files[0]) if len(files) == 1 else f"{len(files):,} files"
    summary = (
        f"{report.counts.total():,} segment(s), the worst first. "
        f"{_WITH_CHECKER if report.has_checker else _WITHOUT_CHECKER} {_SCORE}"
    )
    title = _escaped(f"Translation report: {subject}")
    output.write(_HEAD.format(title=title, style=_STYLE, summary=summary))
    sections = [section for section in _sections(report) if section.size]
    links = (f'<li><a href="#{s.id}">{s.heading}</a>: {s.size:,}</li>\n' for s in sections)
    output.write(f'<nav aria-label="Sections"><ul>\n{"".join(links)}</ul></nav>\n')
    for section in sections:
        output.writelines(_section(section))
    output.write("</main>\n</body>\n</html>\n")


def _sections(report: Report) -> Iterator[_Section]:
    failed = [(file, why) for file, why in report.files.items() if why]
    yield _Section(
        "not-translated",
        "Files that were not translated",
        "The report lacks some or all of their segments.",
        len(failed),
        ("File", "Reason"),
        (_row_heading(_file_name(file)) + f"<td>{_escaped(why)}</td>" for file, why in failed),
    )
    worst, *others = Verdict
    yield _segment_section(report, worst)
    yield _Section(
        "file-warnings",
        "Warnings about files",
        "These belong to no single segment.",
        report.warning_count,
        ("Location", "Warning"),
        (_location(each, report) + f"<td>{_warning(each)}</td>" for each in report.warnings()),
    )
    yield from (_segment_section(report, verdict) for verdict in others)


def _segment_section(report: Report, verdict: Verdict) -> _Section:
    rows = (_location(each, report) + _segment(each) for each in report.segments(verdict))
    return _Section(*_SEGMENT_SECTIONS[verdict], report.counts[verdict], _SEGMENT_COLUMNS, rows)


def _section(section: _Section) -> Iterator[str]:
    columns = "".join(f'<th scope="col">{name}</th>' for name in section.columns)
    yield (
        f'<section id="{section.id}">\n<h2 id="{section.id}-heading">{section.heading}</h2>\n'
        f'<p>{section.explanation}</p>\n<table aria-labelledby="{section.id}-heading">\n'
        f"<thead><tr>{columns}</tr></thead>\n<tbody>\n"
    )
    yield from (f"<tr>{cells}</tr>\n" for cells in section.rows)
    yield "</tbody>\n</table>\n</section>\n"


def _location(entry: Entry, report: Report) -> str:
    file = [_file_name(entry["file"])] if len(report.files) > 1 else []
    language = [f"into {entry['target_lang']}"] if report.has_several_targets else []
    return _row_heading(*file, entry["location"], *language)


def _row_heading(*lines: str) -> str:
    return f'<th scope="row">{"<br>".join(map(_escaped, lines))}</th>'


def _segment(entry: Entry) -> str:
    source, text, quality, score = (entry[name] for name in ("source", "text", "quality", "score"))
    figures = ["Not judged" if quality is None else f"Quality {quality:.2f}"]
    if score is not None:
        figures.append(f"score {score:.2f}")
    if entry["origin"] != "model":
        figures.append(entry["origin"])
    checks = [*map(_warning, entry["warnings"]), f"<div>{', '.join(figures)}</div>"]
    return (
        _text_cell(source, entry["source_lang"])
        + _text_cell(text, entry["source_lang" if text == source else "target_lang"])
        + f'<td class="checks">{"".join(checks)}</td>'
    )


def _text_cell(text: str, language: str | None) -> str:
    """In HTML, an empty `lang` says that the language is unknown."""
    return f'<td lang="{_escaped(language or "")}" dir="auto">{_escaped(text)}</td>'


def _warning(entry: Entry) -> str:
    return f"<div><strong>{_escaped(entry['code'])}</strong> {_escaped(entry['message'])}</div>"


def _file_name(file: str) -> str:
    return "standard input" if file == STANDARD_INPUT else file


def _escaped(text: str) -> str:
    return html.escape(_NOT_IN_HTML.sub("\ufffd", text))
