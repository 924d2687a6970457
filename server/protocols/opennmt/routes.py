"""The routes of OpenNMT-py's server. docs/how-to/move-from-opennmt-py.md lists what differs."""

from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import BaseModel, Field, RootModel
from starlette.responses import Response

from ct2serve.bundle.errors import BadRequest, RequestError, quoted
from ct2serve.bundle.recipe import TokenizerSpec
from ct2serve.core.models.catalog import Catalog, ModelInfo
from ct2serve.core.service import TaskFor
from ct2serve.server.backend import Backend
from ct2serve.server.http.call import Call, Json
from ct2serve.server.http.routes import Protocol, bearer_key
from ct2serve.server.protocols import operations
from ct2serve.server.protocols.opennmt.ranking import Ranked, rank
from ct2serve.server.protocols.replies import warnings
from ct2serve.server.statuses import status_of
from ct2serve.text.notices import Notice
from ct2serve.text.steps import Steps, gather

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
    backend, number = call.backend, items[0].id or 0
    model = _numbered(backend.models, number)
    if model.error:
        raise model.error
    pair, options = _pair(backend.models, model, items[0]), model.config.opennmt
    refs = [item.ref or "" if options.tgt_prefix else "" for item in items]

    def steps(task_for: TaskFor) -> Steps[list[list[Ranked]]]:
        task = task_for(*pair)
        return gather(rank(i.src, ref, task, options) for i, ref in zip(items, refs, strict=True))

    counted = [item.src + ref for item, ref in zip(items, refs, strict=True)]
    results = await backend.service.run(model.name, counted, steps, call.caller)
    reply: list[list[dict[str, Any]]] = [[] for _ in range(options.n_best)]
    for item, ranked in zip(items, results, strict=True):
        other = () if item.id in (None, number) else (_OTHER_ID,)
        for notice in ranked[0].warnings + other:
            backend.service.count_warning(model.name, notice.code)
        for row, each in zip(reply, ranked, strict=True):
            entry = {"src": item.src, "tgt": each.text, "n_best": len(reply)}
            entry["pred_score"] = each.score
            if each.alignment:
                entry["align"], entry["align_score"] = ([part] for part in each.alignment)
            row.append(entry | warnings(each.warnings + other))
    return Json(reply)


def _numbered(catalog: Catalog, number: int) -> ModelInfo:
    if model := catalog.by_number(number):
        return model
    raise BadRequest("unknown_model", f"No such model {quoted(str(number))}")


def _pair(catalog: Catalog, model: ModelInfo, item: _Item) -> tuple[str, str]:
    """The protocol names no languages, so a model with one source takes its first target."""
    first, *others = model.folder.languages
    one_source = not others and len(first.sources) == 1
    if one_source and (len(first.targets) == 1 or not item.target_lang):
        return first.sources[0], first.targets[0]
    try:
        (hop,) = catalog.router.route(item.source_lang, item.target_lang, model.name)
    except BadRequest as error:
        if error.code != "missing_language":
            raise
        raise BadRequest(
            error.code,
            f"Model {model.name!r} translates several pairs. Give source_lang and target_lang, in "
            "its entry in models.yaml or in the request's first item.",
        ) from None
    return hop.source, hop.target


@protocol.route("GET", "/models")
async def models(call: Call) -> Response:
    return Json([_describe(model) for model in call.backend.models])


def _describe(model: ModelInfo) -> dict[str, Any]:
    config, recipe = model.config, model.folder.recipe
    timeout = -1.0 if config.idle_timeout is None else float(config.idle_timeout)
    entry = {
        "model_id": model.number,
        "models": [str(config.path)],
        "loaded": model.status == "ready",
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


_Action = Callable[[Backend, ModelInfo], Awaitable[list[Notice]]]


def _control(action: _Action) -> _Action:
    """Adds the action's route. That checks the key itself, since the kind of key depends on the
    config: OpenNMT-py has no admins, but where we have some, only they may unload a model."""

    async def control(call: Call) -> Response:
        backend, number = call.backend, call.path_params["id"]
        check = backend.keys.admin if backend.settings.admin_keys else backend.keys.user
        await call.charge_to(check(await bearer_key(call)))
        if not (number.removeprefix("-").isdecimal() and len(number) < 20):
            raise BadRequest("unknown_model", f"No such model {quoted(number)}")
        reply = {"model_id": int(number), "status": "ok"}
        try:
            notices = await action(backend, _numbered(backend.models, int(number)))
        except RequestError as error:
            call.scope["error"] = error.code
            status = 200 if action is unload_model else status_of(error)  # as OpenNMT-py answers
            return Json(reply | {"status": "error", "error": error.message}, status)
        return Json(reply | warnings(notices))

    protocol.route("GET", f"/{action.__name__}/{{id}}", "public")(control)
    return action


@_control
async def unload_model(backend: Backend, model: ModelInfo) -> list[Notice]:
    await backend.service.unload(model.name)
    return []


@_control
async def to_cpu(backend: Backend, model: ModelInfo) -> list[Notice]:
    """Frees the GPU until the next request. OpenNMT-py does not translate on the CPU after it."""
    if model.verdict.gpus:
        await backend.service.unload(model.name)
    return []


@_control
async def to_gpu(backend: Backend, model: ModelInfo) -> list[Notice]:
    """Loads the model on the device that its config names, which may be the CPU."""
    await backend.service.load(model.name)
    model = backend.models.by_name(model.name)
    if model.verdict.gpus or model.config.device == "cpu":
        return []
    return [Notice("on_cpu", f"The model is on the CPU. {model.reason or ''}".strip())]
