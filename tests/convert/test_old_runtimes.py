"""`convert --runtime`, with the real CTranslate2 2.24.0 and 3.24.0."""

import pytest

from ct2serve.bundle.stamp import read_stamp
from ct2serve.bundle.weights import read_header
from support import converting, serving
from support.converting import assert_matches, convert, converted, reference, refusal

PAIR = ("--source-lang", "en", "--target-lang", "de")
STAMPS = {"cuda10.2": ("2.24.0", "10.2", 5, 4), "cuda11": ("3.24.0", "11.0", 6, 7)}
# Between them, these take every path by which an old converter differs from the current one.
CASES = [
    ("cuda10.2", "fairseq_models", "replacing", ()),
    ("cuda10.2", "hf_models", "mbart50", ()),
    ("cuda10.2", "hf_models", "marian", ()),
    ("cuda10.2", "hf_models", "marian_native", ()),
    ("cuda10.2", "opennmt_models", "joiners", PAIR),
    ("cuda11", "fairseq_models", "m2m100", ()),
    ("cuda11", "hf_models", "nllb", ()),
    ("cuda11", "hf_models", "madlad", ()),
]


@pytest.fixture(scope="module")
def made(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runtimes")
    sources = {case: request.getfixturevalue(case[1]) / case[2] for case in CASES}

    def make(case):
        output = folder / "-".join(case[:3])
        converted(sources[case], output, "--runtime", case[0], "--quantization=float32", *case[3])
        return sources[case], output

    return converting.two_at_a_time(make, CASES)


@pytest.mark.parametrize("case", CASES, ids=lambda case: "-".join(case[:3]))
def test_that_very_release_converts_and_is_stamped(case, made):
    source, bundle = made[case].result()
    stamp, header = read_stamp(bundle), read_header(bundle)
    found = (stamp.converter_version, stamp.required_cuda, header.binary_version, header.revision)
    assert found == STAMPS[case[0]]
    assert (stamp.binary_version, stamp.spec_revision) == found[2:]
    assert_matches(bundle, reference(source))


@pytest.mark.parametrize(
    ("name", "flags", "expected"),
    [
        (
            "mt5",
            ["--runtime=cuda10.2"],
            "can is 3.3.0, and the oldest of ours is `--runtime cuda11",
        ),
        ("madlad", ["--runtime=3.21.0"], "The oldest release that can is 3.22.0"),
        ("marian", ["--runtime=2.24.0", "--quantization=bfloat16"], "can is 3.17.0"),
        ("marian", ["--runtime=1.20.1"], "too old"),
        ("marian", ["--runtime=newest"], "neither a CTranslate2 version"),
    ],
)
def test_what_a_release_cannot_convert_is_refused(name, flags, expected, hf_models, output):
    assert expected in refusal(convert(hf_models / name, output, *flags), output)


def test_prepared_toolchains_convert_offline_until_they_are_cleaned(checkpoint, tmp_path, output):
    online = {"CT2SERVE_CACHE": str(tmp_path / "my cache")}
    offline = online | {"UV_OFFLINE": "1"}
    result = serving.run("toolchain", "prepare", "--runtime", "cuda11", env=online)
    assert result.returncode == 0, result.stderr
    shown = serving.run("toolchain", "show", env=online).stdout
    assert all(name in shown for name in ("my cache", "fairseq-0.12.2", "ctranslate2-3.24.0"))

    converted(checkpoint, tmp_path / "made", "--runtime", "cuda11", env=offline)
    assert read_stamp(tmp_path / "made").converter_version == "3.24.0"

    assert "Freed" in serving.run("toolchain", "clean", env=online).stdout
    assert not list((tmp_path / "my cache" / "toolchains").iterdir())
    result = serving.run("toolchain", "prepare", env=offline)
    assert result.returncode == 1
    assert "Could not fetch fairseq" in result.stderr
    assert not list((tmp_path / "my cache" / "toolchains").iterdir())
