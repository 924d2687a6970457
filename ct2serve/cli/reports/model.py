"""A model's stamp and the gate's verdict on it, as rows for `print_rows`."""

from typing import Any

from ct2serve.bundle.identity import bundle_id
from ct2serve.bundle.stamp import Stamp
from ct2serve.core.models.model import Model


def verdict_rows(verdict: dict[str, Any], label: str) -> list[tuple[str, str]]:
    """`verdict` comes from `verdict_report`."""
    outcome = f"Loads, on {verdict['device']}." if verdict["loadable"] else "Refused."
    rows = [(label, f"{outcome} {verdict['reason'] or ''}".strip())]
    return rows + [("", f"Warning: {warning}") for warning in verdict["warnings"]]


def _ability_rows(stamp: Stamp) -> list[tuple[str, str]]:
    if not (scale := stamp.checker):
        return [
            ("Languages", "; ".join(map(str, stamp.languages))),
            ("Longest text", f"{stamp.max_source_tokens} tokens in, {stamp.max_target_tokens} out"),
        ]
    low, high = scale.unrelated, scale.translated
    return [
        ("Checker", f"unrelated sentences match at {low:.2f}, and translations at {high:.2f}"),
        ("Languages", ", ".join(stamp.languages[0].sources)),
        ("Longest text", f"{stamp.max_source_tokens} tokens"),
    ]


def bundle_rows(model: Model) -> list[tuple[str, str]]:
    folder = model.folder
    rows = [("Folder", str(folder.path))]
    if header := folder.header:
        text = f"binary version {header.binary_version}, {header.spec} revision {header.revision}"
        rows.append(("model.bin", text))
    if not (stamp := folder.stamp):
        return [*rows, ("Stamp", "unreadable" if folder.unreadable else "none, and so no id")]
    converter = f"{stamp.converter or ''} {stamp.converter_version or 'of an unknown version'}"
    rows += [
        ("Bundle id", str(bundle_id(stamp))),
        ("Converter", converter.strip()),
        ("Required CUDA", f"{stamp.required_cuda or 'unknown'} (on a GPU)"),
        ("Quantization", folder.precision[0]),
        ("Source", stamp.source.location if stamp.source else "unknown"),
        *_ability_rows(stamp),
    ]
    if recipe := folder.recipe:
        kinds = dict.fromkeys((recipe.source_tokenizer.type, recipe.target_tokenizer.type))
        rows.append(("Tokenizer", ", then ".join(kinds)))
    if shortlist := stamp.shortlist:
        pairs = f"{shortlist.source} into {', '.join(shortlist.targets)}"
        rows.append(("Shortlist", f"{shortlist.tokens:,} tokens, for {pairs}"))
    size = sum(record.size for record in stamp.files.values())
    return [*rows, ("Files", f"{len(stamp.files)}, {size / 2**20:,.1f} MiB")]
