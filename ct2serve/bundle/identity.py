"""A bundle's short id, which tells an operator which version of a model is serving."""

import hashlib
import json

from ct2serve.bundle.stamp import Stamp

_DIGITS = 12


def bundle_id(stamp: Stamp | None) -> str | None:
    """Twelve hexadecimal digits, or None for a plain CTranslate2 folder, which has no stamp.

    The id covers what decides a translation: the files, the token recipe, the languages and the
    limits on length. It leaves out where and with what the bundle was made, so a copy has the id
    of its original. The files' checksums come from the stamp, so no weights are read.

    Ids are kept in logs and dashboards. A bundle must have the same id in every later release.
    """
    if stamp is None:
        return None
    content: dict[str, object] = {
        "files": {name: record.sha256 for name, record in stamp.files.items()},
        "recipe": stamp.recipe,
        "languages": [[group.sources, group.targets] for group in stamp.languages],
        "max_tokens": [stamp.max_source_tokens, stamp.max_target_tokens],
    }
    if scale := stamp.checker:
        content["checker"] = [scale.unrelated, scale.translated]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:_DIGITS]
