"""The page that `ct2serve translate --report` writes."""

import contextlib

import pytest
from axe_playwright_python.sync_playwright import Axe

from ct2serve.core.file_progress import FileSegment, FileWarning
from ct2serve.text.notices import Notice
from ct2serve.text.unit import Segment
from ct2serve.workflows.translate.report import Report
from ct2serve.workflows.translate.report_file import write_report

MARKUP = '</td><img src="x.png"> <script>alert(1)</script> &amp; {title} ' + "long" * 60
ARABIC = "الباب مفتوح."
CHANGED, SHORT = Notice("meaning_changed", MARKUP), Notice("too_short", "Words may be missing.")
# The source, warnings, score and quality of each segment, the worst first.
SEGMENTS = [
    (MARKUP, (SHORT, CHANGED), -0.1, 0.3),
    ("Warned", (SHORT,), -0.1, 0.2),
    ("Warned and not judged", (SHORT,), -2.0, None),
    ("Doubtful", (), -0.1, 0.5),
    ("Sound", (), -0.9, 0.9),
    ("Label", (), -3.0, None),
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    with contextlib.closing(Report(has_checker=True)) as report:
        report.files = {"<i>\udcff.txt": None, "b.json": MARKUP}
        report.add("b.json", FileWarning("pivot", MARKUP, MARKUP))
        for source, warnings, score, quality in reversed(SEGMENTS):
            segment = Segment(0, 1, source, ARABIC, warnings, score, "model", quality)
            report.add("<i>\udcff.txt", FileSegment(segment, "line 1", "en", "ar"))
        write_report(report, path)
    return path


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 320)])
def test_the_page_shows_texts_as_text_with_the_worst_first(browser, path, scheme, width):
    viewport = {"width": width, "height": 700}
    with browser.new_context(color_scheme=scheme, viewport=viewport) as context:
        page = context.new_page()
        page.set_content(path.read_text())
        assert page.locator("td[lang=en]").all_text_contents() == [row[0] for row in SEGMENTS]
        assert page.locator("td[lang=ar]:dir(rtl)").all_text_contents() == [ARABIC] * len(SEGMENTS)
        assert not page.locator("script, img, i, link, [src]").count()
        assert page.locator("#not-translated td").text_content() == MARKUP
        assert page.locator("#file-warnings td").text_content() == f"pivot {MARKUP}"
        assert page.locator("#not-judged .checks").text_content() == "Not judged, score -3.00"
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        results = Axe().run(page)
        assert not results.violations_count, results.generate_report()
