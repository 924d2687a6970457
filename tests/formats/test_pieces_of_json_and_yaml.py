"""JSON, YAML and string catalogues as the trees of pieces that an update merges."""

import json
import random

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats.pieces.json import cut as cut_json
from ct2serve.formats.pieces.xcstrings import cut as cut_catalogue
from ct2serve.formats.pieces.yaml import cut as cut_yaml
from ct2serve.text.pieces import leaves, written

WORDS = st.text("ab :#-'\"\n{,é", min_size=1, max_size=12).filter(str.strip)
TREES = st.recursive(
    WORDS,
    lambda inner: (
        st.lists(inner, min_size=1, max_size=3)
        | st.dictionaries(WORDS, inner, min_size=1, max_size=3)
    ),
    max_leaves=10,
)


def said(piece):
    if not piece.group:
        return piece.text
    if piece.group.is_list:
        return [said(each) for each in piece.children]
    return {each.key: said(each) for each in piece.children}


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(TREES, st.sampled_from([None, 2, "\t"]), st.booleans())
def test_json_says_the_same_however_it_is_laid_out(tree, indent, is_ascii):
    text = json.dumps(tree, indent=indent, ensure_ascii=is_ascii)
    assert (written(root := cut_json(text)), said(root)) == (text, tree)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    TREES,
    st.sampled_from([None, "'", '"', "|", ">"]),
    st.sampled_from([None, True, False]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_yaml_says_the_same_in_every_style(tree, style, is_flow, newline):
    text = yaml.dump(
        tree, default_style=style, default_flow_style=is_flow, line_break=newline, width=10
    )
    assert (written(root := cut_yaml(text)), said(root)) == (text, tree)


JSON_TOKENS = ['"a":', '"b"', "1", "null", ",", ",", *"{}[] \n", "\r\n", "// c\n", "/* , */"]
YAML_TOKENS = [
    *["a: ", "b:", "a", '"q"', "- ", "-", "? ", ": ", ", ", *"[]{} ", "\n", "\n", "\n  ", "\r\n"],
    *[" # c\n", "&x ", "*x", "!t ", "|\n   t", ">+\n   t\n", "---", "\n...\n", "<<: ", "\xa0"],
]


@pytest.mark.parametrize(
    ("cut", "tokens", "forms"),
    [(cut_json, JSON_TOKENS, ["{%s}", "[%s]", "%s"]), (cut_yaml, YAML_TOKENS, ["%s", "k: %s"])],
    ids=["json", "yaml"],
)
def test_any_text_is_refused_or_written_back_as_it_was(cut, tokens, forms):
    chance, accepted = random.Random(1), 0
    for _ in range(5000):
        text = chance.choice(forms) % "".join(chance.choices(tokens, k=chance.randrange(9)))
        try:
            root = cut(text)
        except BadRequest:
            continue
        assert written(root) == text
        accepted += 1
    assert accepted > 500


@pytest.mark.parametrize(
    ("cut", "text", "expected"),
    [
        (cut_json, '{"a": 1.50, "b": true, "c": null}', {"a": "1.50", "b": "true", "c": ""}),
        (cut_json, '{"a": "x", "a#2": "y", "a": "z"}', {"a": "x", "a#2": "y", "a#3": "z"}),
        (cut_json, " \n", {}),
        (cut_yaml, "# Nothing yet\n---\n", ""),
        (cut_yaml, "a:\nb: ~\nc: '~'\nd: 1.50\n", {"a": "", "b": "", "c": "~", "d": "1.50"}),
        (cut_yaml, "a: &x One\nb: *x\n", {"a": "&x One", "b": "*x"}),
        (cut_yaml, "a: &x\n  b: c\nd:\n  <<: *x\n", {"a": {"b": "c"}, "d": {"<<": "*x"}}),
        (cut_yaml, "a: ! 'One'\nb: !env HOME\n", {"a": "One", "b": "!env HOME"}),
        (cut_yaml, "a: |\n  One", {"a": "One\n"}),
        (cut_yaml, "a: |-\n  One", {"a": "One"}),
        (cut_yaml, "order: [:day, :month]", {"order": [":day", ":month"]}),
        (cut_yaml, "a: b\n---\nc: d\n", [{"a": "b"}, {"c": "d"}]),
    ],
)
def test_what_the_leaves_say(cut, text, expected):
    assert said(cut(text)) == expected


@pytest.mark.parametrize("cut", [cut_json, cut_yaml], ids=["json", "yaml"])
def test_a_space_is_not_a_missing_translation(cut):
    assert said(cut('{"delimiter": " "}'))["delimiter"].strip()


@pytest.mark.parametrize(
    ("cut", "text", "lead", "tail"),
    [
        (
            cut_json,
            '{\n "a": 1, // On a\n // On b\n "b": 2 // End\n}',
            "\n // On b\n ",
            " // End",
        ),
        (cut_yaml, "a:\n  x: 1\n  # y: 2\n# On b\nb: 2 # End\n", "\n# On b\n", " # End"),
    ],
    ids=["json", "yaml"],
)
def test_a_comment_belongs_to_the_entry_that_it_is_about(cut, text, lead, tail):
    last = cut(text).children[-1]
    assert (last.lead, last.tail) == (lead, tail)


@pytest.mark.parametrize(
    ("cut", "text", "message"),
    [
        (cut_json, '{\n"a" "b"}', "Line 2 .* not valid"),
        (cut_yaml, "a: b\nc: d: e\n", "Line 2 .* not valid"),
        (cut_yaml, "a: b\nc: *x\n", r"Line 2 .*\*x.* no anchor"),
        (cut_yaml, "[" * 101 + "]" * 101, "more than 100 levels"),
    ],
    ids=["json", "yaml", "alias", "deep"],
)
def test_an_invalid_file_is_refused_with_its_line(cut, text, message):
    with pytest.raises(BadRequest, match=message):
        cut(text)


def test_a_catalogues_text_and_its_state_are_one_leaf():
    languages = {
        "de": {"stringUnit": {"state": "needs_review", "value": "Sichern"}},
        "fr": {"stringSet": {"state": "translated", "values": ["Un", "Deux"]}},
    }
    text = json.dumps({"strings": {"stringUnit": {"localizations": languages}}}, indent=2)
    assert written(root := cut_catalogue(text)) == text
    assert [(leaf.text, leaf.mark, leaf.is_doubted) for leaf in leaves(root)] == [
        ("Sichern", "needs_review", True),
        ("Un\nDeux", "translated", False),
    ]
