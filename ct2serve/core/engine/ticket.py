"""One request's place in a scheduler, and how its answers reach it."""

import asyncio
import copy
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ct2serve.bundle.errors import RequestError
from ct2serve.core.engine.runner import Reply
from ct2serve.text.steps import Answer, OnAnswered


@dataclass(eq=False, slots=True)
class Ticket:
    """One call of `submit`, which waits for its `missing` answers."""

    future: asyncio.Future[list[Answer]]
    answers: list[Any]
    missing: int
    on_answered: OnAnswered | None
    lone: bool = False  # the request is small, and found the model idle
    since: float = field(default_factory=time.monotonic)


def own_copy(error: RequestError) -> RequestError:
    """Each request gets its own copy: an exception that is raised twice keeps both tracebacks."""
    return copy.copy(error)


def deliver(results: Sequence[tuple[Ticket, int, Reply]]) -> None:
    """Give each ticket its outcome for the ask at that index. Call it on the event loop."""
    news: dict[Ticket, list[int]] = {}
    for ticket, index, outcome in results:
        if ticket.future.done():
            continue
        if isinstance(outcome, RequestError):
            ticket.future.set_exception(own_copy(outcome))
            continue
        ticket.answers[index] = outcome
        ticket.missing -= 1
        if not ticket.missing:
            ticket.future.set_result(ticket.answers)
        elif ticket.on_answered:
            news.setdefault(ticket, []).append(index)
    for ticket, indices in news.items():
        if ticket.on_answered and not ticket.future.done():
            try:
                ticket.on_answered(indices)
            except Exception as error:  # as when a progress bar cannot be written
                ticket.future.set_exception(error)
