"""`ct2serve inspect`: a model's stamp, and the gate's verdict on this host."""

import argparse
import json
from pathlib import Path
from typing import Any

from ct2serve.bundle.identity import bundle_id
from ct2serve.cli.table import print_rows
from ct2serve.core.engine.host import probe_host
from ct2serve.core.local import config_for
from ct2serve.core.models.model import Model


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a bundle or a CTranslate2 folder")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    host = probe_host()
    config = config_for(arguments.folder.absolute()).models["model"]
    model = Model.inspect(arguments.folder.name, config, host)
    stamp, header = model.folder.stamp, model.folder.header
    report = verdict(model) | {
        "bundle_id": bundle_id(stamp),
        "runtime": host.runtime and str(host.runtime),
        "binary_version": header and header.binary_version,
        "spec_revision": header and header.revision,
        "stamp": stamp and stamp.model_dump(mode="json"),
    }
    if arguments.json:
        print(json.dumps(report, indent=2))
    else:
        print_rows(
            [*_rows(model), ("This host", f"CTranslate2 {host.runtime}"), *explained(report)]
        )
    return 0 if model.usable else 1


def verdict(model: Model) -> dict[str, Any]:
    """Whether the model loads on this host, as JSON. `doctor` reports it too."""
    device = ",".join(f"cuda:{gpu.index}" for gpu in model.verdict.gpus) or "cpu"
    return {
        "path": str(model.folder.path),
        "loadable": model.usable,
        "device": device if model.usable else None,
        "reason": model.reason,
        "findings": [finding._asdict() for finding in model.verdict.findings],
        "warnings": list(model.verdict.warnings),
    }


def explained(report: dict[str, Any], label: str = "Verdict") -> list[tuple[str, str]]:
    """What `verdict` returned, as rows to print."""
    outcome = f"Loads, on {report['device']}." if report["loadable"] else "Refused."
    rows = [(label, f"{outcome} {report['reason'] or ''}".strip())]
    return rows + [("", f"Warning: {warning}") for warning in report["warnings"]]


def _rows(model: Model) -> list[tuple[str, str]]:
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
        ("Languages", "; ".join(map(str, stamp.languages))),
        ("Longest text", f"{stamp.max_source_tokens} tokens in, {stamp.max_target_tokens} out"),
    ]
    if recipe := folder.recipe:
        kinds = dict.fromkeys((recipe.source_tokenizer.type, recipe.target_tokenizer.type))
        rows.append(("Tokenizer", ", then ".join(kinds)))
    if shortlist := stamp.shortlist:
        pairs = f"{shortlist.source} into {', '.join(shortlist.targets)}"
        rows.append(("Shortlist", f"{shortlist.tokens:,} tokens, for {pairs}"))
    size = sum(record.size for record in stamp.files.values())
    return [*rows, ("Files", f"{len(stamp.files)}, {size / 2**20:,.1f} MiB")]
