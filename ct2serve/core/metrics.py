"""The events that the core reports. These classes ignore them, and the server's count them."""

from collections.abc import Iterable, Sequence

from ct2serve.text.steps import Answer, Ask


class ModelObserver:
    """Receives the events of one loaded model's scheduler and caches, on any thread."""

    def waited(self, seconds: Sequence[float]) -> None:
        """Sentences were taken into a batch, after each had waited so many seconds."""

    def ran(self, asks: Sequence[Ask], answers: Sequence[Answer], seconds: float) -> None:
        """A batch succeeded."""

    def faulted(self, kind: str) -> None:
        """A batch failed."""

    def looked_up(self, hits: int, misses: int) -> None:
        """A cache was asked for this many entries."""


class Observer:
    """Receives the events of the service and the registry."""

    def warned(self, model: str | None, code: str) -> None:
        """A translation was given a warning."""

    def refused(self, model: str, reasons: Iterable[str]) -> None:
        """The gate refused a model."""

    def for_model(self, model: str) -> ModelObserver:
        return ModelObserver()
