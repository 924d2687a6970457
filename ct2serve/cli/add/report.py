"""What `add` prints: its plan before the downloads, and what serves each pair in the end."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ct2serve.cli.add.listed import Listed, route
from ct2serve.cli.table import print_rows
from ct2serve.converters.disk import size_text
from ct2serve.converters.published.choice import ChosenModel, LanguagePair, ModelChoice
from ct2serve.core.engine.host import probe_host
from ct2serve.core.models.model import Model
from ct2serve.core.routing import Offer


def print_plan(choices: Mapping[LanguagePair, ModelChoice], listed: Sequence[Listed]) -> None:
    rows, sizes = [], {}
    for pair, choice in choices.items():
        lines = []
        for step in choice.steps:
            own = next((model for model in listed if model.is_from(step.model_id)), None)
            half = f"{step.pair} by " if len(choice.steps) > 1 else ""
            lines.append(f"{half}{step.model_id} ({_terms(step, own)})")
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


def _terms(step: ChosenModel, own: Listed | None) -> str:
    if own:
        return f"listed already as {own.name!r}"
    assert step.published
    model = step.published
    licence = f"{model.licence or 'not stated'}{', non-commercial' * model.non_commercial}"
    return f"licence {licence}; {size_text(model.size)}; revision {model.revision[:8]}"


def print_routes(
    path: Path, done: Mapping[LanguagePair, ModelChoice], listed: Sequence[Listed]
) -> list[LanguagePair]:
    """Say what a server with this config does with each pair. Returns those it cannot serve."""
    host = probe_host()
    models = {each.name: Model.inspect(each.name, each.config, host) for each in listed}
    offers = [
        Offer(each.name, each.languages, models[each.name].usable, each.config.priority)
        for each in listed
    ]
    rows, unserved = [], []
    for pair, choice in done.items():
        names = [hop.model for hop in route(offers, pair, pivot=True)]
        refused = [models[name].error().message for name in names if not models[name].usable]
        if refused or not names:
            rows.append((str(pair), " ".join(["is not served.", *refused])))
            unserved.append(pair)
            continue
        rows.append((str(pair), f"is served by {', then '.join(map(repr, names))}."))
        chosen = [m.name for step in choice.steps for m in listed if m.is_from(step.model_id)]
        if idle := [name for name in chosen if name not in names]:
            rows.append(("", _precedence(path, idle, direct=len(names) < len(choice.steps))))
    if rows:
        print_rows(rows)
    return unserved


def _precedence(path: Path, idle: Sequence[str], direct: bool) -> str:
    names = " and ".join(map(repr, idle))
    if direct:
        return f"A model for the pair itself comes before a way through English by {names}."
    return (
        f"To serve it by {names}, raise that model's `priority` in {path}. "
        "`ct2serve evaluate` shows which is better."
    )
