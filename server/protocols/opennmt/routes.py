"""The routes of OpenNMT-py's server. docs/migrate-opennmt.md lists what differs."""

from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import BaseModel, Field, RootModel
from starlette.responses import Response

from ct2serve.bundle.errors import BadRequest, RequestError, quoted
from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.core.models.loaded import LoadedModel
from ct2serve.core.models.model import Model
from ct2serve.core.models.registry import Registry
from ct2serve.server.protocols import operations
from ct2serve.server.protocols.call import Call, Json
from ct2serve.server.protocols.foreign import warnings
from ct2serve.server.protocols.opennmt.ranking import Ranked, rank
from ct2serve.server.protocols.protocol import Protocol, bearer_key
from ct2serve.server.statuses import status_of
from ct2serve.text.steps import Steps, gather
from ct2serve.text.task import Notice

_OTHER_ID = Notice(
    "other_model", "The first item's id chose the model, so this one's was not used."
)


class _Item(BaseModel):
    src: str
    id: int | None = None
    ref: str | None = None
    # Ours, for a model with several pairs.
    source_lang: str | None = None
    target_lang: str | None = None


class _Items(RootModel[list[_Item]]):
    root: list[_Item] = Field(min_length=1, fail_fast=True)


def _render_error(error: RequestError) -> Response:
    return Json({"status": "error", "error": error.message}, status_of(error))


protocol = Protocol("/translator", _render_error)
protocol.route("GET", "/health", "public")(operations.health)


@protocol.route("POST", "/translate")
async def translate(call: Call) -> Response:
    items = (await call.parse(_Items)).root
    station, number = call.station, items[0].id or 0
    slot = _slot(station.registry, str(number))
    if not slot.usable:
        raise slot.error()
    pair, options = _pair(station.registry, slot, items[0]), slot.config.opennmt
    refs = [item.ref or "" if options.tgt_prefix else "" for item in items]

    def steps(model: LoadedModel) -> Steps[list[list[Ranked]]]:
        task = model.task(model.codec(*pair))
        return gather(rank(i.src, ref, task, options) for i, ref in zip(items, refs, strict=True))

    counted = [item.src + ref for item, ref in zip(items, refs, strict=True)]
    results = await station.service.run(slot.name, counted, steps, call.caller)
    reply: list[list[dict[str, Any]]] = [[] for _ in range(options.n_best)]
    for item, ranked in zip(items, results, strict=True):
        other = () if item.id in (None, number) else (_OTHER_ID,)
        for notice in ranked[0].warnings + other:
            station.metrics.warned(slot.name, notice.code)
        for row, each in zip(reply, ranked, strict=True):
            entry = {"src": item.src, "tgt": each.text, "n_best": len(reply)}
            entry["pred_score"] = each.score
            if each.alignment:
                entry["align"], entry["align_score"] = ([part] for part in each.alignment)
            row.append(entry | warnings(each.warnings + other))
    return Json(reply)


def _slot(registry: Registry, number: str) -> Model:
    for name, each in registry.config.ids.items():
        if str(each) == number:
            return registry.slot(name)
    raise BadRequest("unknown_model", f"No such model {quoted(number)}")


def _pair(registry: Registry, slot: Model, item: _Item) -> tuple[str, str]:
    """The protocol names no languages, so a model with one source takes its first target."""
    first, *others = slot.folder.languages
    one_source = not others and len(first.sources) == 1
    if one_source and (len(first.targets) == 1 or not item.target_lang):
        return first.sources[0], first.targets[0]
    try:
        (hop,) = registry.router.route(item.source_lang, item.target_lang, slot.name)
    except BadRequest as error:
        if error.code != "missing_language":
            raise
        raise BadRequest(
            error.code,
            f"Model {slot.name!r} translates several pairs. Give source_lang and target_lang, in "
            "its entry in models.yaml or in the request's first item.",
        ) from None
    return hop.source, hop.target


@protocol.route("GET", "/models")
async def models(call: Call) -> Response:
    registry = call.station.registry
    ids = registry.config.ids
    return Json([_model(slot, ids[name]) for name, slot in registry.slots.items()])


def _model(slot: Model, number: int) -> dict[str, Any]:
    config, recipe = slot.config, slot.folder.recipe
    timeout = -1.0 if config.idle_timeout is None else float(config.idle_timeout)
    entry = {
        "model_id": number,
        "models": [str(config.path)],
        "loaded": bool(slot.model),
        "timeout": int(timeout) if timeout.is_integer() else timeout,
        "opt": {"beam_size": config.beam_size} | config.opennmt.model_dump(exclude_none=True),
    }
    if recipe and {recipe.source_tokenizer.type, recipe.target_tokenizer.type} != {"none"}:
        sides = {"src": recipe.source_tokenizer, "tgt": recipe.target_tokenizer}
        entry["tokenizer"] = {side: _tokenizer(spec) for side, spec in sides.items()}
    return entry


def _tokenizer(spec: TokenizerSpec) -> dict[str, Any]:
    if spec.type != "pyonmttok":
        return spec.model_dump(exclude_defaults=True)
    files = {"sp_model_path": spec.model, "bpe_model_path": spec.codes}
    params = (spec.options or {}) | {key: name for key, name in files.items() if name}
    return {"type": spec.type, "mode": spec.mode, "params": params}


_Action = Callable[[Registry, Model], Awaitable[list[Notice]]]


def _control(action: _Action) -> _Action:
    """Adds the action's route. That checks the key itself, since the kind of key depends on the
    config: OpenNMT-py has no admins, but where we have some, only they may unload a model."""

    async def control(call: Call) -> Response:
        station, number = call.station, call.path_params["id"]
        check = station.keys.admin if station.settings.admin_keys else station.keys.user
        call.scope["caller"] = check(await bearer_key(call)).name
        if not (number.removeprefix("-").isdecimal() and len(number) < 20):
            raise BadRequest("unknown_model", f"No such model {quoted(number)}")
        reply = {"model_id": int(number), "status": "ok"}
        try:
            notices = await action(station.registry, _slot(station.registry, str(int(number))))
        except RequestError as error:
            call.scope["error"] = error.code
            status = 200 if action is unload_model else status_of(error)  # as OpenNMT-py answers
            return Json(reply | {"status": "error", "error": error.message}, status)
        return Json(reply | warnings(notices))

    protocol.route("GET", f"/{action.__name__}/{{id}}", "public")(control)
    return action


@_control
async def unload_model(registry: Registry, slot: Model) -> list[Notice]:
    await registry.unload(slot.name)
    return []


@_control
async def to_cpu(registry: Registry, slot: Model) -> list[Notice]:
    """Frees the GPU until the next request. OpenNMT-py does not translate on the CPU after it."""
    if slot.verdict.gpus:
        await registry.unload(slot.name)
    return []


@_control
async def to_gpu(registry: Registry, slot: Model) -> list[Notice]:
    """Loads the model on the device that its config names, which may be the CPU."""
    model = await registry.acquire(slot.name)
    model.release()
    if model.placement.gpus or slot.config.device == "cpu":
        return []
    return [Notice("on_cpu", f"The model is on the CPU. {slot.reason or ''}".strip())]
