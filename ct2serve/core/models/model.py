"""A model of the config, the states that it can be in, and every change between them.

    Refused <--> Unloaded <--> Loading --> Ready --> Unloaded
                    ^             |          |
                    +--------- Failed <------+

A failed model stays `Failed` while it is tried again, so that requests are told of the failure at
once and do not wait. That try ends in `Ready`, `Failed` or `Refused`.
"""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

from ct2serve.bundle.errors import Unavailable
from ct2serve.core.config.schema import CheckerConfig, ModelConfig
from ct2serve.core.engine.budget import Budget, Neighbour, weight_bytes
from ct2serve.core.engine.host import Host
from ct2serve.core.models.folder import Folder, examine
from ct2serve.core.models.gate import Verdict, judge
from ct2serve.core.models.loaded import LoadedModel

log = logging.getLogger("ct2serve")

Status = Literal["ready", "loading", "unloaded", "refused", "failed"]

# The pause before a failed model is tried again. It doubles with each failure in a row.
_FIRST_PAUSE, _LONGEST_PAUSE = 5, 300  # seconds
_RECHECK_SECONDS = 2


@dataclass(frozen=True)
class Refused:
    """The gate found a reason why the model cannot run here.

    If it had passed the gate before, its files have changed and may be halfway through a copy. They
    are then looked at again at `recheck_at`. Any other refusal lasts until a reload.
    """

    recheck_at: float | None = None  # by time.monotonic
    status: Status = "refused"


@dataclass(frozen=True)
class Unloaded:
    """The model will be loaded at its next request."""

    status: Status = "unloaded"


@dataclass(frozen=True)
class Loading:
    """The model is being loaded, and its requests wait."""

    status: Status = "loading"


@dataclass(frozen=True)
class Ready:
    loaded: LoadedModel
    status: Status = "ready"


@dataclass(frozen=True)
class Failed:
    """The model did not load, or its device failed while it ran."""

    reason: str
    retry_at: float  # by time.monotonic
    status: Status = "failed"


State = Refused | Unloaded | Loading | Ready | Failed

_MAY_BECOME: dict[type[State], tuple[type[State], ...]] = {
    Refused: (Refused, Unloaded),
    Unloaded: (Loading, Refused),
    Loading: (Ready, Failed, Refused, Unloaded),
    Ready: (Unloaded, Failed),
    Failed: (Ready, Failed, Refused, Unloaded),
}


def unavailable(name: str, status: Status, reason: str | None) -> Unavailable | None:
    """What a request is told of a model with this status, if it cannot be served."""
    if status == "refused":
        return Unavailable("model_refused", f"Model {name!r} was refused: {reason}")
    if status == "failed":
        return Unavailable("model_failed", f"Model {name!r} failed: {reason}", 5)
    return None


class Model:
    """One entry of the config: what its folder holds, what the gate says of it, and its state.

    Only the methods of this class change the state. The registry decides when to call them.
    """

    def __init__(self, name: str, config: ModelConfig, folder: Folder, verdict: Verdict) -> None:
        self.name, self.config, self.folder, self.verdict = name, config, folder, verdict
        self._state: State = Refused() if verdict.findings else Unloaded()
        self._failures = 0  # in a row
        self.budget = Budget()  # kept here, so that a lowered budget survives a failure
        # The compute types that its card refused, each with a warning.
        self.avoided_types: dict[str, str] = {}
        # Called when the state, the folder or the verdict changes.
        self.on_change: Callable[[], None] = lambda: None

    @classmethod
    def inspect(cls, name: str, config: ModelConfig, host: Host) -> Self:
        """Read the model's folder, and ask the gate about it. This blocks on the disk."""
        folder = examine(config)
        return cls(name, config, folder, judge(config, folder, host))

    @property
    def is_checker(self) -> bool:
        return isinstance(self.config, CheckerConfig)

    @property
    def state(self) -> State:
        return self._state

    @property
    def status(self) -> Status:
        return self._state.status

    @property
    def loaded(self) -> LoadedModel | None:
        return self._state.loaded if isinstance(self._state, Ready) else None

    @property
    def usable(self) -> bool:
        """Whether a request for it can be served, now or once it has loaded."""
        return not isinstance(self._state, Refused | Failed)

    @property
    def reason(self) -> str | None:
        """Why it does not serve, or why it is on the CPU."""
        if isinstance(self._state, Failed):
            return self._state.reason
        return self.verdict.reason or self.verdict.device_reason

    @property
    def warnings(self) -> tuple[str, ...]:
        return (*self.verdict.warnings, *self.avoided_types.values())

    def as_neighbour(self) -> Neighbour | None:
        """The GPU memory that other models must leave for this one, or None if it uses no GPU."""
        header, cards = self.folder.header, tuple(gpu.index for gpu in self.verdict.gpus)
        if not header or not cards or self.verdict.findings:
            return None
        return Neighbour(cards, weight_bytes(header, self.config.compute_type), bool(self.loaded))

    def error(self) -> Unavailable:
        """What a request is told while the model is not usable."""
        error = unavailable(self.name, self.status, self.reason)
        assert error
        return error

    def update_folder(self, folder: Folder, verdict: Verdict) -> None:
        """Take the result of a new inspection, since files can change while it is not loaded."""
        self.folder, self.verdict = folder, verdict
        self.on_change()
        if verdict.findings:
            self._become(Refused(time.monotonic() + _RECHECK_SECONDS))
        elif isinstance(self._state, Refused):
            self._become(Unloaded())

    def move_to_cpu(self, reason: str) -> None:
        self.verdict = replace(self.verdict, gpus=(), device_reason=reason)
        self.on_change()

    def avoid_compute_type(self, name: str) -> bool:
        """Have the next load take another type than this one, which the card has refused.

        False if the config leaves no choice, or none is left.
        """
        if self.config.compute_type not in ("auto", "default") or name == "float32":
            return False
        self.avoided_types[name] = warning = (
            f"cuBLAS refused to compute in {name} on its card (CUBLAS_STATUS_NOT_SUPPORTED), so "
            "`compute_type: auto` takes the next type."
        )
        log.warning("Model %r: %s", self.name, warning)
        self.on_change()
        return True

    def mark_loading(self) -> None:
        if not isinstance(self._state, Failed):
            self._become(Loading())

    def mark_ready(self, loaded: LoadedModel) -> None:
        self._become(Ready(loaded))
        self._failures = 0

    def mark_unloaded(self) -> None:
        self._become(Unloaded())

    def mark_failed(self, reason: str) -> None:
        pause = min(_FIRST_PAUSE * 2**self._failures, _LONGEST_PAUSE)
        self._become(Failed(reason, time.monotonic() + pause))
        self._failures += 1
        log.error("%s", self.error())

    def _become(self, state: State) -> None:
        if type(state) not in _MAY_BECOME[type(self._state)]:
            raise RuntimeError(f"A model that is {self.status} cannot become {state.status}.")
        self._state = state
        self.on_change()
