"""The main process's end of one worker's channel: it answers calls, and sends updates."""

from ct2serve.core.channel import Handlers, as_lease
from ct2serve.server.hub import LocalHub
from ct2serve.server.model_link import ModelLink
from ct2serve.server.workers.transfer import Sender


class Link(ModelLink):
    """Serves the hub to one worker's `RemoteHub`. `more` are the handlers that the pool adds."""

    def __init__(self, hub: LocalHub, more: Handlers) -> None:
        self._hub, ledger = hub, hub.ledger
        handlers: Handlers = {
            "resource_part": Sender(lambda: hub.resources).part,
            "reserve": as_lease(ledger.reserve),
            "take_turn": as_lease(ledger.take_turn),
            "spend": ledger.spend,
            "add_characters": ledger.add_characters,
            "characters": ledger.characters,
            "answered": hub.metrics.answered,
            "broken": hub.broken,
            "scrape": hub.scrape,
            "reload": hub.reload,
            **more,
        }
        super().__init__(hub.models, hub.metrics, handlers)

    def send_keys_and_versions(self) -> None:
        self.channel.tell("configure", self._hub.keys, self._hub.resources.versions)
