"""The steps of a self-test, as lines of text and as JSON."""

import dataclasses
import json
import sys
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from ct2serve.cli.doctor import host_rows
from ct2serve.cli.load.report import server_lines, settings_lines
from ct2serve.cli.table import print_rows, printable

Result = Literal["pass", "fail", "skipped"]


@dataclass(frozen=True)
class Step:
    name: str
    result: Result
    reason: str
    seconds: float


@dataclass
class Report:
    """Prints each step as it ends. With `as_json`, those lines go to standard error."""

    as_json: bool
    host: dict[str, Any]  # as `doctor` reports it
    model: dict[str, Any]
    steps: list[Step] = field(default_factory=list)
    throughput: dict[str, Any] | None = None
    settings: dict[str, Any] | None = None  # for the model in models.yaml
    server_settings: dict[str, Any] | None = None

    @property
    def passed(self) -> bool:
        return all(step.result != "fail" for step in self.steps)

    def begin(self) -> None:
        if not self.as_json:
            print_rows(host_rows(self.host))
            print()

    def add(self, step: Step) -> None:
        self.steps.append(step)
        line = printable(f"{step.result:<9}{step.name}: {step.reason}")
        print(line, file=sys.stderr if self.as_json else sys.stdout, flush=True)

    def end(self) -> None:
        if self.as_json:
            fields = dataclasses.asdict(self)
            del fields["as_json"]
            print(json.dumps({"passed": self.passed, **fields}, indent=2))
            return
        if self.server_settings:
            print(f"\n{server_lines(self.server_settings)}")
        if self.settings:
            print(f"\nFor this model in models.yaml:\n\n{settings_lines(self.settings)}")
        counts = Counter(step.result for step in self.steps)
        print(f"\n{counts['pass']} passed, {counts['fail']} failed, {counts['skipped']} skipped.")
        if not self.passed:
            print("For a bug report, attach the output of this command with --json.")
