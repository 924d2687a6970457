"""When a bundle still matches its `convert:` entry."""

import shutil

import pytest

from ct2serve.bundle.convert_options import ConvertOptions
from ct2serve.bundle.files import sha256
from ct2serve.bundle.mismatch import entry_mismatch
from ct2serve.bundle.stamp import Source, Stamp

HUB = {"from": "google-t5/t5-small"}
COMMIT = "df1b051c" * 5


def entry(project, keys):
    return ConvertOptions.model_validate(keys).relative_to(project)


def stamp_of(project, keys, weights=None):
    options = entry(project, keys)
    digest = weights and sha256(project / weights)
    source = Source(location=options.source, sha256=digest, revision=COMMIT, flags=options.flags())
    return Stamp.model_construct(source=source, converter_version="3.24.0")


def mismatch(project, keys, stamp):
    return entry_mismatch(entry(project, keys), stamp, project / "models" / "one")


@pytest.mark.parametrize(
    ("then", "now", "expected"),
    [
        (
            {},
            {"from": "google/flan-t5-small"},
            "`from` is google/flan-t5-small, and was google-t5/",
        ),
        ({}, {"quantization": "float32"}, "`quantization` is float32, and was int8"),
        ({"target_lang": "fr"}, {}, "`target_lang` is not set, and was fr"),
        ({}, {"source_suffix": ""}, "`source_suffix` is empty, and was not set"),
        ({}, {"revision": "v2"}, "`revision` is v2"),
        ({}, {"runtime": "cuda10.2"}, "`runtime` is cuda10.2, and was 3.24.0"),
        ({"bpe_codes": "a.codes"}, {"bpe_codes": "b.codes"}, "`bpe_codes` is"),
    ],
)
def test_a_change_is_named(then, now, expected, tmp_path):
    assert expected in mismatch(tmp_path, HUB | now, stamp_of(tmp_path, HUB | then))


@pytest.mark.parametrize(
    ("then", "now"),
    [
        ({}, {"quantization": "int8", "max_unpacked_gb": 1, "unsafe_deserialization": True}),
        ({}, {"revision": COMMIT[:7]}),
        ({"runtime": "3.24.0"}, {}),  # as the command in a refusal converts it
        ({"runtime": "3.24.0"}, {"runtime": "cuda11"}),
    ],
)
def test_a_change_that_would_give_the_same_bundle_is_none(then, now, tmp_path):
    assert mismatch(tmp_path, HUB | now, stamp_of(tmp_path, HUB | then)) is None


@pytest.fixture
def project(tmp_path):
    for run in ("run", "old/run"):
        (tmp_path / "project" / run).mkdir(parents=True)
        (tmp_path / "project" / run / "best.pt").write_text(f"the weights of {run}")
    return tmp_path / "project"


@pytest.mark.parametrize("source", ["run/best.pt", "./run", "../project/run"])
def test_an_unchanged_entry_matches_wherever_the_project_goes(source, project, tmp_path):
    keys = {"from": source, "data_dir": "run"}
    stamp = stamp_of(project, keys, "run/best.pt")
    copy = shutil.copytree(project, tmp_path / "deployed" / "project")
    (project / "run" / "best.pt").write_text("trained further")
    assert mismatch(project, keys, stamp) is mismatch(copy, keys, stamp) is None
    for deleted in (project / "run", copy / "run"):
        shutil.rmtree(deleted)
        assert mismatch(project, keys, stamp) is mismatch(copy, keys, stamp) is None


@pytest.mark.parametrize("name", ["run/best.pt", "run"])
def test_another_source_of_the_same_name_is_a_change(name, project):
    stamp = stamp_of(project, {"from": f"old/{name}"}, "old/run/best.pt")
    assert "`from` is" in mismatch(project, {"from": name}, stamp)
