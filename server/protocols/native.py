"""Our own API: translation, and what is on offer."""

from starlette.responses import Response

from ct2serve.bundle.errors import RequestError
from ct2serve.core.job import Job, Result
from ct2serve.core.models.model import Model
from ct2serve.core.models.registry import Registry
from ct2serve.server.protocols import schemas
from ct2serve.server.protocols.call import Call, Json
from ct2serve.server.protocols.protocol import Protocol
from ct2serve.server.statuses import status_of


def render_error(error: RequestError) -> Response:
    return Json({"error": {"code": error.code, "message": error.message}}, status_of(error))


protocol = Protocol("", render_error)


@protocol.route(
    "POST",
    "/translate",
    takes=schemas.TranslateRequest,
    response_model=schemas.TranslateReply,
    responses=schemas.errors(400, 401, 404, 408, 413, 422, 429, 500, 503, 504),
)
async def translate(call: Call) -> Response:
    """Translate one text or several. What could not be kept is named in `warnings`."""
    body = await call.parse(schemas.TranslateRequest)
    job = Job(
        [body.text] if isinstance(body.text, str) else body.text,
        body.source,
        body.target,
        body.model,
        raw=body.raw,
        format=body.format,
        split_sentences=body.split_sentences,
        beam_size=body.beam_size,
        alternatives=body.alternatives,
        glossary=body.glossary,
    )
    results = await call.station.service.translate(job, call.caller)
    return Json({"translations": [_translation(result, job) for result in results]})


def _translation(result: Result, job: Job) -> schemas.Translation:
    entry: schemas.Translation = {
        "text": result.text,
        "source": result.source,
        "target": result.target,
        "model": result.model,
        "warnings": [{"code": each.code, "message": each.message} for each in result.warnings],
    }
    if job.alternatives:
        entry["score"] = result.score
        entry["alternatives"] = [{"text": a.text, "score": a.score} for a in result.alternatives]
    if result.pivot:
        entry["pivot"] = result.pivot
    if result.confidence is not None:
        entry["confidence"] = result.confidence
    return entry


@protocol.route(
    "GET", "/models", response_model=schemas.ModelsReply, responses=schemas.errors(401, 429)
)
async def models(call: Call) -> Response:
    """Each configured model, its stamp, and why it does not serve if it does not."""
    registry = call.station.registry
    return Json({"runtime": str(registry.host.runtime), "models": describe_models(registry)})


def describe_models(registry: Registry) -> list[schemas.Model]:
    ids = registry.config.ids
    return [_model(slot, ids[name]) for name, slot in registry.slots.items()]


def _model(slot: Model, number: int) -> schemas.Model:
    model, stamp = slot.model, slot.folder.stamp
    return {
        "name": slot.name,
        "id": number,
        "status": slot.status,
        "reason": slot.reason,
        "warnings": list(slot.verdict.warnings),
        "languages": [
            {"sources": list(group.sources), "targets": list(group.targets)}
            for group in slot.folder.languages
        ],
        "device": model.placement.label if model else None,
        "compute_type": model.compute_type if model else None,
        "replicas": model.placement.replicas if model else None,
        "threads": model.placement.threads if model else None,
        "beam_size": slot.config.beam_size,
        "converter": stamp.converter if stamp else None,
        "converter_version": stamp.converter_version if stamp else None,
        "required_cuda": stamp.required_cuda if stamp else None,
        "quantization": stamp.quantization if stamp else None,
    }


@protocol.route(
    "GET", "/languages", "public", response_model=schemas.LanguagesReply, summary="Languages"
)
async def languages(call: Call) -> Response:
    """The pairs that one model translates, and each language's targets, pivots included."""
    router = call.station.registry.router
    pairs = [{"source": s, "target": t, "models": names} for (s, t), names in router.pairs.items()]
    reach = [{"code": code, "targets": targets} for code, targets in router.targets.items()]
    return Json({"pairs": pairs, "languages": reach})
