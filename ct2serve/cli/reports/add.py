"""What `add` prints: the models that it chose, and in the end what serves each pair."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ct2serve.cli.reports.table import print_rows
from ct2serve.converters.disk import size_text
from ct2serve.converters.published.choice import ChosenModel, LanguagePair, ModelChoice
from ct2serve.workflows.add.listed import ListedModel
from ct2serve.workflows.add.routes import PairRoute


def print_choices(
    choices: Mapping[LanguagePair, ModelChoice], listed: Sequence[ListedModel]
) -> None:
    rows, sizes = [], {}
    for pair, choice in choices.items():
        lines = []
        for step in choice.steps:
            own = next((model for model in listed if model.is_from(step.model_id)), None)
            half = f"{step.pair} by " if len(choice.steps) > 1 else ""
            lines.append(f"{half}{step.model_id} ({_details(step, own)})")
            if step.published and not own:
                sizes[step.model_id] = step.published.size
        lines = lines or ["no model"]
        lines += [f"passed over {note}" for note in choice.passed_over]
        rows += [("" if index else str(pair), line) for index, line in enumerate(lines)]
    if sizes:
        models = f"{len(sizes)} model{'s' * (len(sizes) > 1)}"
        rows.append(("In all", f"{size_text(sum(sizes.values()))} to download, for {models}"))
    if rows:
        print_rows(rows)


def _details(step: ChosenModel, own: ListedModel | None) -> str:
    if own:
        return f"listed already as {own.name!r}"
    assert step.published
    model = step.published
    licence = f"{model.licence or 'not stated'}{', non-commercial' * model.non_commercial}"
    return f"licence {licence}; {size_text(model.size)}; revision {model.revision[:8]}"


def print_routes(routes: Mapping[LanguagePair, PairRoute], config: Path) -> None:
    rows = []
    for pair, route in routes.items():
        if not route.is_served:
            rows.append((str(pair), " ".join(["is not served.", *route.refusals])))
            continue
        rows.append((str(pair), f"is served by {', then '.join(map(repr, route.models))}."))
        if route.unused:
            rows.append(("", _why_unused(route, config)))
    print_rows(rows)


def _why_unused(route: PairRoute, config: Path) -> str:
    names = " and ".join(map(repr, route.unused))
    if route.avoids_pivot:
        return f"A model for the pair itself comes before a way through English by {names}."
    return (
        f"To serve it by {names}, raise that model's `priority` in {config}. "
        "`ct2serve evaluate` shows which is better."
    )
