"""Bundles whose stamp gives a language the token of another, as an earlier ct2serve wrote them."""

import pytest

from ct2serve.bundle.identity import bundle_id
from ct2serve.bundle.stamp import Shortlist, read_stamp
from ct2serve.core.config.schema import ModelConfig
from ct2serve.core.models.folder import examine
from ct2serve.workflows.shortlist.copy import write_list
from support.stamps import restamped

NAMES = {
    "ro": "mol", "ron": "ron", "fr": "fra", "sr-Latn": "hbs", "srp_Latn": "srp_Latn",
    "sr": "hbs_Cyrl", "srp_Cyrl": "srp_Cyrl",
}  # fmt: skip


def stored(bundle, folder, targets=tuple(NAMES), flags=None, **changes):
    tokens = {code: f">>{name}<<" for code, name in NAMES.items()}
    return restamped(
        bundle,
        folder,
        recipe=read_stamp(bundle).recipe | {"language_tokens": tokens},
        languages=[{"sources": ["en"], "targets": targets}],
        source={"location": "opus-mt", "flags": flags or {}},
        **changes,
    )


def token(path, code):
    return examine(ModelConfig(path=path)).recipe.fill(("{target}",), "en", code)[0]


def test_each_language_gets_its_own_token_and_the_bundle_keeps_its_id(bundle, tmp_path):
    path = stored(bundle, tmp_path)
    found = [token(path, code) for code in ("ro", "ron", "sr", "sr-Latn", "fr")]
    assert found == [">>ron<<", ">>ron<<", ">>srp_Cyrl<<", ">>srp_Latn<<", ">>fra<<"]
    assert bundle_id(examine(ModelConfig(path=path)).stamp) == bundle_id(read_stamp(path))


@pytest.mark.parametrize(
    ("flag", "expected"), [("ro", ">>ron<<"), ("fr, MOL", ">>mol<<"), (None, ">>mol<<")]
)
def test_a_token_stays_if_it_was_asked_for_or_is_the_only_trained_one(
    flag, expected, bundle, tmp_path
):
    assert token(stored(bundle, tmp_path, ["ro"], {"target_lang": flag}), "ro") == expected


def test_only_a_shortlist_that_was_learnt_with_the_right_token_is_used(bundle, tmp_path):
    shortlist = Shortlist(source="en", targets=("ro", "fr"), tokens=9)
    path = stored(bundle, tmp_path, shortlist=shortlist.model_dump())
    stamp = examine(ModelConfig(path=path)).stamp
    assert stamp.shortlist.targets == ("fr",)
    write_list(path, stamp, shortlist, [])
    assert examine(ModelConfig(path=path)).stamp.shortlist == shortlist
    assert token(path, "ro") == ">>ron<<"
