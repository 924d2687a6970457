"""A model of the config, and the state that it is in."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from ct2serve.bundle.errors import Unavailable, UserError
from ct2serve.core.config.schema import ModelConfig
from ct2serve.core.engine.faults import Fault, classify, explain
from ct2serve.core.engine.host import Host
from ct2serve.core.models.folder import Folder, examine
from ct2serve.core.models.gate import Verdict, judge
from ct2serve.core.models.loaded import LoadedModel, Resources

log = logging.getLogger("ct2serve")

Status = Literal["ready", "loading", "unloaded", "refused", "failed"]
OnFatal = Callable[[LoadedModel, str], None]

_RETRY_SECONDS = (5, 300)  # the pause after a failed load doubles from one to the other


@dataclass(eq=False)
class Model:
    name: str
    config: ModelConfig
    folder: Folder
    verdict: Verdict
    model: LoadedModel | None = None
    loading: asyncio.Task[None] | None = None
    waiters: int = 0  # requests that wait for `loading`
    failure: str | None = None
    failures: int = 0
    retry_at: float = 0.0

    @classmethod
    def inspect(cls, name: str, config: ModelConfig, host: Host) -> "Model":
        folder = examine(config)
        return cls(name, config, folder, judge(config, folder, host))

    @property
    def status(self) -> Status:
        if self.model:
            return "ready"
        if self.verdict.findings:
            return "refused"
        if self.failure:
            return "failed"
        return "loading" if self.loading else "unloaded"

    @property
    def usable(self) -> bool:
        return not self.verdict.findings and not self.failure

    @property
    def reason(self) -> str | None:
        """Why it does not serve, or why it is on the CPU."""
        return self.verdict.reason or self.failure or self.verdict.device_reason

    def error(self) -> Unavailable:
        if self.verdict.findings:
            return Unavailable("model_refused", f"Model {self.name!r} was refused: {self.reason}")
        return Unavailable("model_failed", f"Model {self.name!r} failed: {self.reason}", 5)

    def announce(self, resources: Resources) -> None:
        """Log and count the gate's verdict."""
        if self.verdict.findings:
            log.error("%s", self.error())
            resources.metrics.refused(self.name, {f.code for f in self.verdict.findings})
            return
        for warning in self.verdict.warnings:
            log.warning("Model %r: %s", self.name, warning)

    def fail(self, reason: str) -> None:
        first, longest = _RETRY_SECONDS
        self.failure = reason
        self.retry_at = time.monotonic() + min(first * 2**self.failures, longest)
        self.failures += 1
        log.error("%s", self.error())

    async def load(self, resources: Resources, on_fatal: OnFatal, fall_back: bool) -> None:
        """Ends `ready` or `failed`. With `fall_back`, `auto` leaves a GPU that will not start."""
        started = time.monotonic()
        model = LoadedModel(self.name, self.config, self.folder, self.verdict.gpus, resources)
        try:
            await model.open(on_fatal)
        except Exception as error:
            reason = str(error) if isinstance(error, UserError) else explain(error)
            on_gpu = self.verdict.gpus and self.config.device == "auto"
            if on_gpu and fall_back and classify(error) is Fault.FATAL:
                self.verdict = replace(self.verdict, gpus=(), device_reason=reason)
                return await self.load(resources, on_fatal, fall_back=False)
            return self.fail(reason)
        self.model, self.failure, self.failures = model, None, 0
        placement = model.placement
        if why := self.verdict.device_reason:
            log.warning("Model %r runs on the CPU: %s", self.name, why)
        log.info(
            "Model %r is ready on %s in %.1f s: %s, %d replica(s) with %d thread(s) each.",
            self.name, placement.label, time.monotonic() - started, model.compute_type,
            placement.workers, placement.threads,
        )  # fmt: skip
