"""The code that a person types reaches the right token of a published model."""

import itertools
import json
import re

import langcodes
import pytest
from packaging.version import Version

from ct2serve.bundle.convert_options import ConvertOptions
from ct2serve.bundle.errors import BadRequest, UserError
from ct2serve.bundle.stamp import Languages
from ct2serve.converters.job import Job
from ct2serve.converters.recipe import languages, layouts, model_cards
from ct2serve.core import detection
from ct2serve.core.routing import Offer, Router


def converted(layout, tokens, sources=(), **flags):
    """A router over a model with these language tokens, and each code's token."""
    options = ConvertOptions.model_validate({"from": "model", **flags})
    groups, layout = layout.offer(options, tokens, sources)
    return Router([Offer("model", groups, True)]), layout.language_tokens


def opus_mt(*names):
    return converted(layouts.MARIAN, [f">>{name}<<" for name in names], ["eng"])


def stamped(tokens, sources=None):
    """As `converted`, from the codes that a stamp of release 0.1.0 holds."""
    group = Languages(sources=sources or tuple(tokens), targets=tuple(tokens))
    return Router([Offer("model", (group,), True)]), tokens


def token_for(model, typed, source="en"):
    router, tokens = model
    return tokens[router.route(source, typed)[0].target]


PORTUGUESE = {
    "converted now": lambda: opus_mt("pob", "por"),
    "already stamped": lambda: stamped({"pob": ">>pob<<", "pt": ">>por<<"}, ("en",)),
}
CHINESE = {
    "converted now": lambda: opus_mt("cmn", "cmn_Hans", "cmn_Hant", "yue", "yue_Hans"),
    "already stamped": lambda: stamped(
        {"cmn": ">>cmn<<", "cmn_Hans": ">>cmn_Hans<<", "zh-Hant": ">>cmn_Hant<<"}, ("en",)
    ),
}
NLLB_TAGS = {
    "en": "eng_Latn", "fa": "pes_Arab", "pbt-Arab": "pbt_Arab", "quy": "quy_Latn",
    "fuv": "fuv_Latn", "ko-Hang": "kor_Hang",
}  # fmt: skip
NLLB = {
    "converted now": lambda: converted(layouts.NLLB, NLLB_TAGS.values()),
    "already stamped": lambda: stamped(NLLB_TAGS),
}


@pytest.mark.parametrize("bundle", PORTUGUESE)
def test_brazil_gets_opus_mts_own_token(bundle):
    model = PORTUGUESE[bundle]()
    for typed in ("pt-BR", "pt_br", "pob"):
        assert token_for(model, typed) == ">>pob<<"
    for typed in ("pt", "pt-PT", "pt-AO", "por"):
        assert token_for(model, typed) == ">>por<<"
    assert {"pt", "pt-BR"} <= set(model[0].targets["en"])


@pytest.mark.parametrize("bundle", CHINESE)
def test_chinese_gets_the_token_that_names_its_script(bundle):
    model = CHINESE[bundle]()
    for typed in ("zh", "zh-Hans", "zh-CN", "ZH-HANS", "zh-SG", "cmn_Hans", "zho_Hans"):
        assert token_for(model, typed) == ">>cmn_Hans<<", typed
    for typed in ("zh-Hant", "zh-TW", "zh-HK", "cmn_Hant", "zht"):
        assert token_for(model, typed) == ">>cmn_Hant<<", typed
    assert token_for(model, "cmn") == ">>cmn<<"
    assert {"zh", "zh-Hant", "cmn"} <= set(model[0].targets["en"])


@pytest.mark.parametrize("bundle", NLLB)
@pytest.mark.parametrize(
    ("typed", "tag"), [("ps", "pbt_Arab"), ("qu", "quy_Latn"), ("ff", "fuv_Latn")]
)
def test_a_macrolanguage_is_served_by_the_member_that_the_model_has(bundle, typed, tag):
    router, tokens = model = NLLB[bundle]()
    assert token_for(model, typed) == token_for(model, tag) == token_for(model, tag[:3]) == tag
    assert tokens[router.route(typed, "en")[0].source] == tag
    assert typed in router.targets and typed in router.targets["en"]


@pytest.mark.parametrize("bundle", NLLB)
def test_pashto_is_detected_as_pashto(bundle):
    router, tokens = NLLB[bundle]()
    text = "زه غواړم چې سبا له خپلو ملګرو سره ښار ته لاړ شم او هلته ډوډۍ وخورم."
    best = detection.rank(text, router.detectable("en"))[0]
    assert best.clear
    assert tokens[router.route(best.language, "en")[0].source] == "pbt_Arab"


@pytest.mark.parametrize("bundle", [*NLLB.values(), *CHINESE.values(), *PORTUGUESE.values()])
def test_every_listed_pair_has_a_route(bundle):
    router, _ = bundle()
    assert all(len(router.route(*pair, pivot=False)) == 1 for pair in router.pairs)


@pytest.mark.parametrize(
    ("typed", "other"),
    [("zh", "yue"), ("ms", "ind"), ("no", "nno"), ("ar", "ary"), ("lv", "ltg"), ("ku", "ckb"),
     ("az", "azb_Arab"), ("zh-TW", "cmn_Hans"), ("sr-Latn", "srp_Cyrl"), ("hr", "bos")],
)  # fmt: skip
def test_a_related_language_is_no_substitute(typed, other):
    with pytest.raises(BadRequest, match="No model translates"):
        token_for(opus_mt(other, "deu"), typed)


CHINESE_CONSTITUENTS = ["cmn_Hans", "nan", "yue_Hant", "cmn_Yiii", "cmn", "cmn_Hant", "zho_Hant"]


@pytest.mark.parametrize(
    ("declared", "constituents", "expected"),
    [
        (["zho"], CHINESE_CONSTITUENTS, ["zho", "cmn_Hant"]),
        (["vie"], "{'vie', 'vie_Hani'}", ["vie"]),
        (["eng"], ["English", ["eng"]], ["eng"]),
        (["roa"], ["spa", "fra", "lad_Latn"], ["fra", "lad_Latn", "spa"]),
        ([], ["deu"], ["deu"]),
        (["deu"], None, ["deu"]),
    ],
)
def test_the_metadata_adds_scripts_and_spells_out_groups(declared, constituents, expected):
    assert languages.with_constituents(declared, constituents) == expected


def test_a_model_that_reads_both_chinese_scripts_serves_taiwan_and_needs_no_source(tmp_path):
    (tmp_path / "tokenizer_config.json").write_text('{"source_lang": "zho", "target_lang": "eng"}')
    (tmp_path / "metadata.json").write_text(json.dumps({"src_constituents": CHINESE_CONSTITUENTS}))
    options = ConvertOptions.model_validate({"from": str(tmp_path)})
    job = Job(options, Version("4.9.4"), tmp_path, tmp_path, tmp_path / "bundle")
    groups, _ = model_cards.offer(job, ["</s>", "<unk>"], layouts.MARIAN)
    router = Router([Offer("model", groups, True)])
    assert router.route("zh-TW", "en")[0].source == "zh-Hant"
    assert router.route(None, None)[0].source == "zh"


def test_a_flag_takes_the_codes_that_a_request_takes():
    codes = languages.usual_codes(["zho_Hans", "zho_Hant", "pbt_Arab", "pob", "por"])
    assert languages.pick("zh-TW,ps,pt-BR", codes, "target") == ["zho_Hant", "pbt_Arab", "pob"]
    with pytest.raises(UserError, match="no such target language"):
        languages.pick("zh-TW", languages.usual_codes(["zho_Hans"]), "target")


# What people type for a tag, where that is not the shortest ISO 639 code of its first part.
TYPED = {
    "als_Latn": "sq", "arb_Arab": "ar", "ayr_Latn": "ay", "azj_Latn": "az", "azb_Arab": "az-IR",
    "dik_Latn": "din", "fuv_Latn": "ff", "gaz_Latn": "om", "khk_Cyrl": "mn", "kmr_Latn": "ku",
    "knc_Latn": "kr", "lvs_Latn": "lv", "nob_Latn": "no", "npi_Deva": "ne", "ory_Orya": "or",
    "pbt_Arab": "ps", "pes_Arab": "fa", "plt_Latn": "mg", "prs_Arab": "fa-AF", "quy_Latn": "qu",
    "swh_Latn": "sw", "taq_Latn": "tmh", "tgl_Latn": "tl", "uzn_Latn": "uz", "ydd_Hebr": "yi",
    "zsm_Latn": "ms", "ns": "nso",
}  # fmt: skip
# The exceptions. The model has each of these languages in two scripts, and the language's code
# alone reaches the more usual one. This one is reached by naming the script.
SECOND_SCRIPTS = {
    "ace_Arab": "ace-Arab", "bjn_Arab": "bjn-Arab", "kas_Deva": "ks-Deva", "knc_Arab": "kr-Arab",
    "taq_Tfng": "tmh-Tfng", "zho_Hant": "zh-Hant",
}  # fmt: skip


def published_tags(family):
    """The layout and the language tokens, from transformers' own lists."""
    if family == "NLLB":
        from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as tags

        return layouts.NLLB, tags
    if family == "mBART-50":
        from transformers.models.mbart50.tokenization_mbart50 import FAIRSEQ_LANGUAGE_CODES as tags

        return layouts.MBART_50, tags
    from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES as lists

    return layouts.M2M_100, [f"__{name}__" for name in lists["m2m100"]]


@pytest.mark.parametrize(("family", "count"), [("NLLB", 202), ("M2M-100", 100), ("mBART-50", 52)])
def test_every_tag_is_reached_by_the_code_that_people_type(family, count):
    layout, tags = published_tags(family)
    model = converted(layout, tags)
    assert len(set(model[1].values())) == count
    missed = []
    for tag in tags:
        name = layout.name(tag)
        iso = langcodes.get(name.partition("_")[0]).language
        typed = SECOND_SCRIPTS.get(name) or TYPED.get(name) or iso
        source = "de" if iso == "en" else "en"
        # The model's own name must work too.
        missed += [(code, tag) for code in (typed, name) if token_for(model, code, source) != tag]
    assert missed == []


@pytest.mark.parametrize(
    ("family", "typed", "expected"),
    [
        ("NLLB", "ko-KR", "kor_Hang"), ("NLLB", "sat-IN", "sat_Beng"), ("NLLB", "iw", "heb_Hebr"),
        ("NLLB", "ku-Arab", "ckb_Arab"), ("NLLB", "acm-IQ", "acm_Arab"), ("NLLB", "tw", "twi_Latn"),
        ("M2M-100", "nb-NO", "__no__"), ("M2M-100", "fil", "__tl__"), ("M2M-100", "jw", "__jv__"),
        ("mBART-50", "ar-EG", "ar_AR"), ("mBART-50", "pt-BR", "pt_XX"),
    ],
)  # fmt: skip
def test_locales_and_older_codes(family, typed, expected):
    assert token_for(converted(*published_tags(family)), typed) == expected


def test_a_stamp_offers_standard_codes():
    _, tokens = converted(*published_tags("NLLB"))
    assert [code for code in tokens if not re.fullmatch(r"[a-z]{2,3}(-[A-Z]\w+)?", code)] == []


# Tokens that stand together in OPUS-MT's group models, and the one that each code must reach.
RIVALS = {
    "mol ron": {"ro": "ron", "ro-RO": "ron", "rum": "ron", "mo": "mol"},
    "hbs hbs_Cyrl srp_Cyrl srp_Latn": {
        "sr": "srp_Cyrl", "sr-RS": "srp_Cyrl", "sr-Cyrl": "srp_Cyrl", "sr-Latn": "srp_Latn",
        "sr-Latn-RS": "srp_Latn", "sh": "hbs",
    },
    "hbs_Cyrl srp": {"sr": "srp", "sr-RS": "srp"},
    "cmn_Hans cmn_Hant zho_Hans zho_Hant": {
        "zh": "cmn_Hans", "zh-CN": "cmn_Hans", "zh-TW": "cmn_Hant",
    },
    "cmn_Hans zho": {"zh": "cmn_Hans"},
    "cmn zh_yue": {"zh": "cmn", "yue": "zh_yue"},
    "src srd": {"sc": "srd"},
    "ara arb": {"ar": "ara", "ar-SA": "ara"},
    "fuc fuv": {"ff": "fuc"},
    "lfn_Cyrl lfn_Latn": {"lfn": "lfn_Latn"},
    "nob nor": {"nb": "nob", "no": "nor"},
    "fr_BE fr_CA fr_FR": {"fr": "fr_FR"},
}  # fmt: skip


@pytest.mark.parametrize("rivals", RIVALS)
def test_a_language_gets_its_own_token_in_any_order_and_each_name_reaches_its_token(rivals):
    expected = {name: name for name in rivals.split()} | RIVALS[rivals]
    for order in itertools.permutations(rivals.split()):
        model = opus_mt(*order)
        assert {typed: token_for(model, typed)[2:-2] for typed in expected} == expected, order


def test_a_retired_code_serves_where_the_model_has_no_other():
    assert token_for(opus_mt("mol", "fra"), "ro") == ">>mol<<"


def test_a_stamp_that_kept_both_names_gives_romanian_its_own_token():
    assert token_for(stamped({"mol": ">>mol<<", "ron": ">>ron<<"}, ("en",)), "ro") == ">>ron<<"
