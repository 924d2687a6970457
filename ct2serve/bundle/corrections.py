"""Correcting what an earlier ct2serve wrote into a stamp. The file and the bundle's id stay."""

from ct2serve.bundle.recipe import Recipe
from ct2serve.bundle.stamp import Stamp

# A language used to get the first of its tokens in the vocabulary, which in OPUS-MT's models may be
# Moldavian's or Serbo-Croatian's. The right token was then stored under the model's name for it.
# For each code, this has the wrong name and the right ones.
_WRONG_NAMES = {
    "ro": ("mol", ("ron",)),
    "sr-Latn": ("hbs", ("srp_Latn",)),
    "sr": ("hbs_Cyrl", ("srp_Cyrl", "srp")),
}


def corrected(stamp: Stamp) -> tuple[Stamp, Recipe]:
    """The stamp and its recipe, with each language's own token.

    A shortlist that was learnt with a wrong token is no longer used for that language.
    """
    recipe = stamp.parsed_recipe()
    stored, tokens = recipe.language_tokens, dict(recipe.language_tokens)
    offered = {target for group in stamp.languages for target in group.targets}
    flag = str((stamp.source and stamp.source.flags.get("target_lang")) or "").lower()
    asked = {name.strip() for name in flag.split(",")} if flag else set()
    for code, (wrong, names) in _WRONG_NAMES.items():
        # With no flag, a name that is not on offer is one that the model was not trained to write.
        right = next((n for n in names if n in tokens and (asked or n in offered)), None)
        if right and tokens.get(code) == f">>{wrong}<<" and wrong.lower() not in asked:
            tokens |= {code: tokens[right], wrong: tokens[code]}
    if stamp.shortlist:
        same = [code for code in stamp.shortlist.targets if tokens.get(code) == stored.get(code)]
        shortlist = stamp.shortlist.model_copy(update={"targets": tuple(same)}) if same else None
        stamp = stamp.model_copy(update={"shortlist": shortlist})
    return stamp, recipe.model_copy(update={"language_tokens": tokens})
