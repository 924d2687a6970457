"""The codes of all warnings, so that a misspelt one is refused and does not pass every run.

A test holds this list equal to the tables of docs/reference/warnings.md.
"""

import difflib
from collections.abc import Iterable

from ct2serve.bundle.errors import BadRequest, quoted
from ct2serve.workflows.translate.targets import listed

CODES = (
    "bad_record", "checker_unavailable", "correction_removed", "entries_unused",
    "left_untranslated", "meaning_changed", "memory_unused", "missing_plural_forms",
    "mixed_languages", "needs_review", "not_in_source", "number_missing", "option_unused",
    "other_language_replaced", "other_model", "pivot", "plural_form_unsure", "punctuation_missing",
    "read_as_plain_text", "read_as_utf8", "repetition", "result_may_change", "same_language",
    "source_removed", "span_missing", "structure_changed", "tag_position", "text_grew", "too_long",
    "too_long_to_judge", "too_short", "translated_in_parts", "truncated", "type_changed",
    "unit_changed", "unknown_characters", "unknown_token", "unsure_language", "untranslated",
)  # fmt: skip


def codes_named(typed: Iterable[str]) -> tuple[str, ...]:
    """Each of `typed` is one code, or several with commas between them."""
    codes = tuple(dict.fromkeys(code.lower() for code in listed(typed)))
    for code in codes:
        if code not in CODES:
            nearest = difflib.get_close_matches(code, CODES, 1)
            hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
            raise BadRequest(
                "invalid_option",
                f"No warning has the code {quoted(code)}.{hint} The codes are {', '.join(CODES)}.",
            )
    return codes
