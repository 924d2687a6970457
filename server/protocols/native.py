"""Our own API: translation, and what is on offer."""

from starlette.responses import Response

from ct2serve.bundle.errors import RequestError
from ct2serve.bundle.identity import bundle_id
from ct2serve.core.models.catalog import Catalog, ModelInfo
from ct2serve.core.options import Options, Piece, Translation
from ct2serve.server.http.call import Call, Json
from ct2serve.server.http.json_lines import MEDIA_TYPE, JsonLines, SendLine
from ct2serve.server.http.routes import Protocol
from ct2serve.server.protocols import schemas
from ct2serve.server.statuses import status_of
from ct2serve.text.notices import Notice
from ct2serve.text.unit import Segment


def render_error(error: RequestError) -> Response:
    return Json({"error": {"code": error.code, "message": error.message}}, status_of(error))


protocol = Protocol("", render_error)


@protocol.route(
    "POST",
    "/translate",
    takes=schemas.TranslateRequest,
    response_model=schemas.TranslateReply,
    responses={200: {"content": {MEDIA_TYPE: {"schema": {"type": "string"}}}}}
    | schemas.errors(400, 401, 404, 408, 413, 422, 429, 500, 503, 504),
)
async def translate(call: Call) -> Response:
    """Translate one text or several. What could not be kept is named in `warnings`."""
    body = await call.parse(schemas.TranslateRequest)
    options = body.options()
    if body.stream:
        return JsonLines(protocol, lambda send: _stream(call, body.texts, options, send))
    results = await call.backend.service.translate(body.texts, options, call.caller)
    return Json({"translations": [_translation(result, options) for result in results]})


async def _stream(call: Call, texts: list[str], options: Options, send: SendLine) -> None:
    async def send_piece(piece: Piece) -> None:
        entry = {"index": piece.index, **_translation(piece.translation, options)}
        await send(entry | {"progress": round(piece.progress, 4)})

    await call.backend.service.stream(texts, options, send_piece, call.caller)


def _translation(result: Translation, options: Options) -> schemas.Translation:
    entry: schemas.Translation = {
        "text": result.text,
        "source": result.source,
        "target": result.target,
        "model": result.model,
        "warnings": [*map(_warning, result.warnings)],
    }
    if options.alternatives:
        entry["score"] = result.score
        entry["alternatives"] = [{"text": a.text, "score": a.score} for a in result.alternatives]
    if result.pivot:
        entry["pivot"] = result.pivot
    if result.confidence is not None:
        entry["confidence"] = result.confidence
    if options.segments:
        entry["segments"] = [*map(_segment, result.segments)]
    if options.quality:
        entry["quality"] = result.quality
    return entry


def _warning(notice: Notice) -> schemas.TextNotice:
    entry: schemas.TextNotice = {"code": notice.code, "message": notice.message}
    if notice.line:
        entry["line"] = notice.line
    if notice.count:
        entry["count"] = notice.count
    return entry


def _segment(segment: Segment) -> schemas.Segment:
    return {
        "source": segment.source,
        "text": segment.text,
        "start": segment.start,
        "end": segment.end,
        "warnings": [*map(_warning, segment.warnings)],
        "score": segment.score,
        "quality": segment.quality,
        "origin": segment.origin,
    }


@protocol.route(
    "POST",
    "/quality",
    takes=schemas.QualityRequest,
    response_model=schemas.QualityReply,
    responses=schemas.errors(400, 401, 408, 413, 422, 429, 503, 504),
)
async def quality(call: Call) -> Response:
    """Judge translations that anybody made. It needs a checker."""
    body = await call.parse(schemas.QualityRequest)
    reviews = await call.backend.service.review(body.texts, body.source, body.target, call.caller)
    pairs = [
        {"quality": each.quality, "warnings": [*map(_warning, each.warnings)]} for each in reviews
    ]
    return Json({"pairs": pairs})


@protocol.route(
    "GET", "/models", response_model=schemas.ModelsReply, responses=schemas.errors(401, 429)
)
async def models(call: Call) -> Response:
    """Each configured model, its stamp, and why it does not serve if it does not."""
    catalog = call.backend.models
    return Json({"runtime": catalog.runtime, **describe_all(catalog)})


def describe_all(catalog: Catalog) -> dict[str, object]:
    """The checker stands apart, since a client takes each of `models` for one that translates."""
    models = [*map(describe, catalog)]
    if not catalog.checker:
        return {"models": models}
    checker = _as_a_bundle(catalog.checker)
    checker["warnings"] += filter(None, [catalog.unjudged_languages])
    return {"models": models, "checker": checker}


def describe(model: ModelInfo) -> schemas.Model:
    return {**_as_a_bundle(model), "id": model.number, "beam_size": model.config.beam_size}


def _as_a_bundle(model: ModelInfo) -> schemas.Checker:
    placement, stamp = model.placement, model.folder.stamp
    return {
        "name": model.name,
        "status": model.status,
        "reason": model.reason,
        "warnings": list(model.warnings),
        "languages": [
            {"sources": list(group.sources), "targets": list(group.targets)}
            for group in model.folder.languages
        ],
        "device": placement.label if placement else None,
        "compute_type": model.compute_type,
        "replicas": placement.replicas if placement else None,
        "threads": placement.threads if placement else None,
        "converter": stamp.converter if stamp else None,
        "converter_version": stamp.converter_version if stamp else None,
        "required_cuda": stamp.required_cuda if stamp else None,
        "quantization": model.folder.precision[0] if stamp else None,
        "bundle_id": bundle_id(stamp),
    }


@protocol.route(
    "GET", "/languages", "public", response_model=schemas.LanguagesReply, summary="Languages"
)
async def languages(call: Call) -> Response:
    """The pairs that one model translates, and each language's targets, pivots included."""
    router = call.backend.models.router
    pairs = [{"source": s, "target": t, "models": names} for (s, t), names in router.pairs.items()]
    reach = [{"code": code, "targets": targets} for code, targets in router.targets.items()]
    return Json({"pairs": pairs, "languages": reach})
