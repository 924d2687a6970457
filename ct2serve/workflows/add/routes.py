"""Which models a server on this host would use for the pairs that were added."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ct2serve.bundle.errors import BadRequest
from ct2serve.converters.published.choice import LanguagePair, ModelChoice
from ct2serve.core.engine.host import probe_host
from ct2serve.core.models.model import Model
from ct2serve.core.routing import Offer, Router
from ct2serve.workflows.add.listed import ListedModel


@dataclass(frozen=True)
class PairRoute:
    """Models are given by their names in the config."""

    models: Sequence[str]  # one, two through a pivot, or none if there is no route
    refusals: Sequence[str]  # the gate's reason, for each of those that this host cannot load
    unused: Sequence[str]  # models that were chosen for the pair, but that others come before
    avoids_pivot: bool  # two models were chosen, but one that was listed has the pair itself

    @property
    def is_served(self) -> bool:
        return bool(self.models) and not self.refusals


def find_routes(
    choices: Mapping[LanguagePair, ModelChoice], listed: Sequence[ListedModel]
) -> dict[LanguagePair, PairRoute]:
    host = probe_host()
    models = {each.name: Model.inspect(each.name, each.config, host) for each in listed}
    offers = [
        Offer(each.name, each.languages, models[each.name].usable, each.config.priority)
        for each in listed
    ]
    router, routes = Router(offers), {}
    for pair, choice in choices.items():
        try:
            names = [hop.model for hop in router.route(*pair)]
        except BadRequest:
            names = []
        chosen = [m.name for step in choice.steps for m in listed if m.is_from(step.model_id)]
        routes[pair] = PairRoute(
            models=names,
            refusals=[models[name].error().message for name in names if not models[name].usable],
            unused=[name for name in chosen if name not in names],
            avoids_pivot=len(names) < len(choice.steps),
        )
    return routes
