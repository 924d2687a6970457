"""The steps of a self-test and its advice, as lines of text."""

from collections import Counter
from typing import TextIO

from ct2serve.cli.reports.bench import server_lines, settings_lines
from ct2serve.cli.terminal import printable
from ct2serve.workflows.selftest.report import SelfTestReport, SelfTestStep


def print_step(step: SelfTestStep, stream: TextIO) -> None:
    print(printable(f"{step.result:<9}{step.name}: {step.reason}"), file=stream, flush=True)


def print_conclusion(report: SelfTestReport) -> None:
    if report.server_settings:
        print(f"\n{server_lines(report.server_settings)}")
    if report.settings:
        print(f"\nFor this model in models.yaml:\n\n{settings_lines(report.settings)}")
    counts = Counter(step.result for step in report.steps)
    print(f"\n{counts['pass']} passed, {counts['fail']} failed, {counts['skipped']} skipped.")
    if not report.passed:
        print("For a bug report, attach the output of this command with --json.")
