"""Sources and translations are edited at random for several rounds, and other parsers read them."""

import contextlib
import html
import itertools
import json
import os
import random
import re
from dataclasses import dataclass
from xml.etree import ElementTree

import pytest
import yaml
from markdown_it import MarkdownIt

from ct2serve.bundle.errors import UserError
from support.updating import Project

WORDS = [
    "apple", "river", "stone", "window", "garden", "silver", "monday", "teacher", "bridge",
    "candle", "forest", "engine", "pocket", "winter", "letter", "market", "island", "shadow",
    "button", "ladder", "mirror", "orange", "pencil", "rabbit", "school", "tunnel", "valley",
    "wallet", "yellow", "anchor", "basket", "circle", "desert", "finger", "guitar", "hammer",
    "jacket", "kitten", "lemon",
]  # fmt: skip
ROUNDS, SEEDS = 6, range(int(os.environ.get("CT2SERVE_TEST_SEEDS", "12")))


@dataclass(eq=False)
class Text:
    key: str
    source: str
    style: int  # which group or kind of block it stands in
    correction: str | None = None
    needs_review: bool = False

    @property
    def translation(self):
        return self.correction or self.source.upper()


def nested(texts):
    groups = {}
    for text in texts:
        groups.setdefault(f"group{text.style}", {})[text.key] = text.source
    return groups


def flat(groups):
    return {key: value for group in groups.values() for key, value in group.items()}


def markdown(texts):
    return "\n".join(f"{('', '', '### ', '> ')[each.style]}{each.source}\n" for each in texts)


def paragraphs(page):
    inline = (token for token in MarkdownIt().parse(page) if token.type == "inline")
    return [re.sub(r" ?<a id.*| \{#.*", "", token.content) for token in inline]


def web_page(texts):
    forms = "<p>%s</p>", "<p>%s</p>", "<h2>%s</h2>", "<ul><li>%s</li></ul>"
    body = "".join(f"  {forms[each.style] % each.source}\n" for each in texts)
    return f'<html lang="en">\n<body>\n<div>\n{body}</div>\n</body>\n</html>\n'


def elements(page):
    found = ElementTree.fromstring(page).iter()
    return [html.unescape(each.text) for each in found if each.tag in ("p", "h2", "li")]


def android(texts):
    lines = (f'    <string name="{each.key}">{each.source}</string>\n' for each in texts)
    return f"<resources>\n{''.join(lines)}</resources>\n"


# How to write a source, and how to read a translation: by key, or as a list.
FORMATS = {
    "json": (".json", lambda t: json.dumps(nested(t), indent=2), lambda s: flat(json.loads(s))),
    "yaml": (
        ".yaml",
        lambda texts: yaml.safe_dump(nested(texts), sort_keys=False, width=1000),
        lambda text: flat(yaml.safe_load(text)),
    ),
    "properties": (
        ".properties",
        lambda texts: "".join(f"# A note\n{each.key}={each.source}\n" for each in texts),
        lambda text: dict(line.split("=") for line in text.splitlines() if line[0] != "#"),
    ),
    "android": (
        ".xml",
        android,
        lambda text: {each.get("name"): each.text for each in ElementTree.fromstring(text)},
    ),
    "list": (
        ".json",
        lambda texts: json.dumps({"steps": [each.source for each in texts]}, indent=1),
        lambda text: json.loads(text)["steps"],
    ),
    "markdown": (".md", markdown, paragraphs),
    "html": (".html", web_page, elements),
}


class Team:
    """It edits both files, and knows what each text's translation should be."""

    def __init__(self, folder, format, seed):
        suffix, self.write, self.read = FORMATS[format]
        self.project, self.random = Project(folder, suffix), random.Random(seed)
        self.numbers = itertools.count()
        self.texts = [self.new_text() for _ in range(10)]
        self.project.update(self.write(self.texts))

    def sentence(self):
        return " ".join(self.random.sample(WORDS, 7)).capitalize() + "."

    def new_text(self):
        return Text(f"key{next(self.numbers)}", self.sentence(), self.random.randrange(4))

    def correct(self):
        for text in self.random.sample(self.texts, self.random.randrange(4)):
            slight = text.translation.replace(" ", f" richtig{next(self.numbers)} ", 1)
            new = self.random.choice([slight, f"Ganz anders gesagt {next(self.numbers)}."])
            self.project.correct(text.translation, new)
            text.correction, text.needs_review = new, False

    def edit_source(self):
        """Returns the sentences that the model must now be asked for."""
        before = {text: text.source for text in self.texts}
        for _ in range(self.random.randrange(4)):
            text, at = self.random.choice(self.texts), self.random.randrange(len(self.texts))
            action = self.random.choice(["add", "remove", "move", "reword", "reword"])
            if action == "add":
                self.texts.insert(at, self.new_text())
            elif action == "remove" and len(self.texts) > 5:
                self.texts.remove(text)
            elif action == "move":
                self.texts.remove(text)
                self.texts.insert(at, text)
            elif action == "reword":
                text.source = f"{text.source[:-1]} {self.random.choice(WORDS)}."
        changed = [text for text in self.texts if text.source != before.get(text)]
        for text in changed:
            text.needs_review = bool(text.correction)
        self.gone = [text for text in before if text.correction and text not in self.texts]
        self.added = [text for text in self.texts if text not in before]
        self.project.source.write_text(self.write(self.texts))
        return {text.source for text in changed if not text.correction}

    def assert_translation_is_right(self):
        found = self.read(self.project.text)
        if isinstance(found, dict):
            assert found == {text.key: text.translation for text in self.texts}
        else:
            assert found == [text.translation for text in self.texts]

    def has_rewritten_a_corrected_text(self):
        """A paragraph that takes another's place is, to any reader, that paragraph rewritten."""
        found = self.read(self.project.text)
        places = [self.texts.index(text) for text in self.added]
        rewritten = {text.correction for text in self.gone}
        return isinstance(found, list) and any(found[at] in rewritten for at in places)

    def files(self):
        found = sorted(self.project.folder.iterdir())
        return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in found}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("format", FORMATS)
def test_no_correction_is_lost_or_moved(tmp_path, format, seed):
    team = Team(tmp_path, format, seed)
    for _ in range(ROUNDS):
        team.correct()
        sentences, before = team.edit_source(), team.files()
        try:
            checked = team.project.check()
        except UserError as error:
            assert error.code == "cannot_match"
            assert format in ("list", "markdown", "html")
            assert team.gone or any(text.needs_review for text in team.texts)
            with pytest.raises(UserError):
                team.project.update()
            assert team.files() == before
            return
        assert team.files() == before
        run = team.project.update()
        assert (run.changes, run.warnings) == (checked.changes, checked.warnings)
        codes = [code for code, _ in run.warnings]
        if team.has_rewritten_a_corrected_text():
            assert codes.count("needs_review") > sum(text.needs_review for text in team.texts)
            return
        team.assert_translation_is_right()
        assert set(run.asked) == sentences
        assert codes.count("needs_review") == sum(text.needs_review for text in team.texts)
        assert codes.count("correction_removed") == len(team.gone)
        before, again = team.files(), team.project.update()
        assert (again.changes, again.asked, team.files()) == ([], [], before)


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_at(step, monkeypatch):
    """From that step on, nothing reaches the disk: not even the run's tidying up."""
    steps = itertools.count()

    def failing(real):
        def call(*arguments, **keywords):
            if next(steps) >= step:
                raise Killed
            return real(*arguments, **keywords)

        return call

    with monkeypatch.context() as patch, contextlib.suppress(Killed):
        for name in ("fsync", "replace", "unlink", "chmod"):
            patch.setattr(os, name, failing(getattr(os, name)))
        yield


@pytest.mark.parametrize("format", ["json", "markdown"])
@pytest.mark.parametrize("step", range(14))
def test_a_run_that_is_killed_at_any_step_loses_nothing(tmp_path, monkeypatch, format, step):
    team = Team(tmp_path, format, seed=step)
    first, second, third = team.texts[1:6:2]
    team.project.correct(first.translation, "Die erste Korrektur.")
    first.correction = "Die erste Korrektur."
    for text in (first, second):
        text.source = text.source.replace(".", " today.")
    team.texts.append(team.new_text())
    with killed_at(step, monkeypatch):
        team.project.update(team.write(team.texts))
    assert first.correction in team.project.text
    team.project.correct(third.translation, "Nach dem Abbruch korrigiert.")
    third.correction = "Nach dem Abbruch korrigiert."
    second.source = second.source.replace("today", "tomorrow")
    run = team.project.update(team.write(team.texts))
    team.assert_translation_is_right()
    assert [code for code, _ in run.warnings] == ["needs_review"]
    assert sorted(team.files()) == [
        ".ct2serve-state",
        f"de.{team.project.suffix[1:]}",
        team.project.source.name,
    ]
