"""What a self-test finds. The fields are the keys of `ct2serve selftest --json`."""

from dataclasses import dataclass, field
from typing import Any, Literal

StepStatus = Literal["pass", "fail", "skipped"]


@dataclass(frozen=True)
class SelfTestStep:
    name: str
    result: StepStatus
    reason: str
    seconds: float


@dataclass
class SelfTestReport:
    host: dict[str, Any]  # from `examine_host`
    model: dict[str, Any]  # from `verdict_report`
    steps: list[SelfTestStep] = field(default_factory=list)
    throughput: dict[str, Any] | None = None
    settings: dict[str, Any] | None = None  # for the model in models.yaml
    server_settings: dict[str, Any] | None = None

    @property
    def passed(self) -> bool:
        return all(step.result != "fail" for step in self.steps)
