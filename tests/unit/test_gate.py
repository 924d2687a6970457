"""The gate's decisions, on hosts and folders that are only described."""

import dataclasses
from pathlib import Path

import pytest
from packaging.version import Version

from ct2serve.bundle.runtimes import IMAGE_RELEASE, NAMED_GPU_CODE, NAMED_RUNTIMES, required_cuda
from ct2serve.bundle.runtimes import runtime_for_driver as image_for
from ct2serve.bundle.stamp import CheckerScale, Stamp
from ct2serve.bundle.weights import Header
from ct2serve.core.config.schema import CheckerConfig, ModelConfig
from ct2serve.core.engine.advice import image_notice
from ct2serve.core.engine.host import Gpu, Host
from ct2serve.core.models.folder import Folder
from ct2serve.core.models.gate import image_refusal, judge

H100, A100, RTX_4090, T4, GTX_980, K80 = (9, 0), (8, 0), (8, 9), (7, 5), (5, 2), (3, 7)
CPU_HOST = Host(IMAGE_RELEASE, cpus=2)
CURRENT = str(IMAGE_RELEASE)
NEXT = f"{IMAGE_RELEASE.major}.{IMAGE_RELEASE.minor + 1}.0"


def host(image, driver, *cards):
    release = NAMED_RUNTIMES[image]
    return Host(
        release,
        cpus=2,
        runtime_cuda=Version(required_cuda(release)),
        driver_cuda=Version(driver),
        gpus=tuple(Gpu(index, "Card", 2**34, *card) for index, card in enumerate(cards)),
        cublas="libcublas.so",
        gpu_code=NAMED_GPU_CODE[image],
    )


def bundle(release=CURRENT, oldest_runtime=None, **facts):
    stamp = Stamp(
        format_version=1,
        converter="ct2-fairseq-converter",
        converter_version=release,
        required_cuda=required_cuda(Version(release)),
        oldest_runtime=oldest_runtime,
        binary_version=6,
        spec_revision=7,
        quantization="int8",
        source={"location": "/data/old.pt"},
        files={},
        languages=[{"sources": ["en"], "targets": ["de"]}],
        max_source_tokens=1024,
        max_target_tokens=1024,
        recipe={},
    )
    usual = {"stamp": stamp, "header": Header(6, "TransformerSpec", 7)}
    return Folder(Path("/models/en-de"), **usual | facts)


def verdict(on, folder=None, **settings):
    return judge(ModelConfig(path="/models/en-de", **settings), folder or bundle(), on)


def codes(result):
    return [finding.code for finding in result.findings]


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        (bundle(), []),
        (bundle(f"{CURRENT}+own"), []),
        (bundle(NEXT), ["converter_version"]),
        (bundle(header=Header(7, "", 0)), ["header"]),
        (bundle(header=Header(6, "TransformerSpec", 8)), ["header"]),
        (bundle(header=Header(6, "WhisperSpec", 3)), ["kind"]),
        (bundle(unreadable=("Unknown.",)), ["stamp"]),
        (bundle(misconfigured=("No tokenizer.",)), ["config"]),
        (bundle(NEXT, damage=("Cut short.",)), ["converter_version", "files"]),
        (Folder(Path("/models/en-de"), exists=False), ["missing"]),
    ],
)
def test_every_fault_of_a_folder_is_named(folder, expected):
    assert codes(verdict(CPU_HOST, folder)) == expected


def test_a_newer_converter_may_be_allowed_with_a_warning():
    result = verdict(CPU_HOST, bundle(NEXT), allow_newer_converter=True)
    assert not result.findings and "Check its output" in result.warnings[0]


def test_a_changed_entry_is_cured_from_the_entry_and_keeps_its_runtime():
    entry = {"from": "/data/new.pt", "runtime": "cuda11"}
    result = verdict(CPU_HOST, bundle(mismatch="Its entry has changed."), convert=entry)
    assert codes(result) == ["entry"]
    assert "convert /data/new.pt" in result.cure and "--runtime 3.24.0" in result.cure


@pytest.mark.parametrize(
    ("driver", "card", "image"),
    [
        ("12.2", H100, "cuda11"),
        ("12.7", H100, "cuda11"),
        ("12.8", H100, "cuda12"),
        ("12.2", A100, "cuda12"),
        ("12.0", RTX_4090, "cuda12"),
        ("12.8", (12, 0), "cuda12"),
        ("12.8", GTX_980, "cuda11"),
        ("12.2", (5, 0), "cuda11"),
        ("11.4", K80, "cuda11"),
        ("11.0", A100, "cuda11"),
        ("11.4", (3, 0), "cuda10.2"),
        ("10.2", T4, "cuda10.2"),
        ("10.1", T4, None),
    ],
)
def test_the_image_suits_the_driver_and_the_card(driver, card, image):
    assert image_for(Version(driver), [card]) == image


@pytest.mark.parametrize(
    ("driver", "card", "words"),
    [("12.2", H100, "CUDA 12.8 (driver 570 or later)"), ("12.8", GTX_980, "built for 5.3, 6.0")],
)
def test_a_card_without_code_is_refused_and_the_cure_works(driver, card, words):
    refused = verdict(host("cuda12", driver, card), device="cuda")
    assert codes(refused) == ["cuda"]
    assert words in refused.reason and "the cuda11 image" in refused.reason
    assert "--runtime 3.24.0 --force" in refused.cure

    cured = verdict(host("cuda11", driver, card), bundle("3.24.0"), device="cuda")
    assert not cured.findings and len(cured.gpus) == 1


def test_auto_leaves_such_a_card_and_says_why():
    result = verdict(host("cuda12", "12.2", H100))
    assert (result.findings, result.gpus) == ((), ())
    assert "holds no code for cuda:0" in result.device_reason


def test_a_bundle_that_suits_the_other_runtime_needs_no_new_conversion():
    result = verdict(host("cuda12", "12.2", H100), bundle("3.24.0"), device="cuda")
    assert (codes(result), result.cure) == (["cuda"], None)


def test_a_family_that_the_older_runtime_lacks_is_not_sent_to_convert():
    result = verdict(host("cuda12", "12.2", H100), bundle(oldest_runtime="4.0"), device="cuda")
    assert "Converting it again will not help" in result.cure


def test_only_a_card_that_needs_compiling_gets_that_warning():
    assert "CUDA_CACHE_PATH" in verdict(host("cuda12", "12.8", H100)).warnings[0]
    assert verdict(host("cuda12", "12.8", RTX_4090)).warnings == ()


@pytest.mark.parametrize(
    ("device", "cards"), [("auto", [0]), ("cuda", [0]), ("all", [0, 1, 2]), ("cuda:2", [2])]
)
def test_the_device_chooses_the_cards(device, cards):
    result = verdict(host("cuda12", "12.8", A100, T4, A100), device=device)
    assert [gpu.index for gpu in result.gpus] == cards


def test_only_the_cards_that_are_wanted_are_judged():
    mixed = host("cuda12", "12.2", A100, H100)
    assert not verdict(mixed, device="cuda").findings
    assert "`device: [cuda:0]`" in verdict(mixed, device="all").reason


def test_a_library_that_does_not_show_its_code_is_left_to_the_warm_up():
    unknown = dataclasses.replace(host("cuda12", "12.2", H100), gpu_code=None)
    assert not verdict(unknown, device="cuda").findings


def test_all_is_refused_without_a_driver():
    assert "no NVIDIA driver" in verdict(CPU_HOST, device="all").reason


def checker(release=CURRENT):
    folder = bundle(release, "3.16.0", header=Header(6, "TransformerEncoderSpec", 1))
    scale = CheckerScale(unrelated=0.1, translated=0.9)
    return dataclasses.replace(folder, stamp=folder.stamp.model_copy(update={"checker": scale}))


def verdict_as_checker(on, folder, **settings):
    return judge(CheckerConfig(path="/models/checker", **settings), folder, on)


def test_a_checker_and_a_model_cannot_do_each_others_job():
    assert codes(verdict_as_checker(CPU_HOST, checker())) == []
    assert (
        "ct2serve convert sentence-transformers/" in verdict_as_checker(CPU_HOST, bundle()).reason
    )
    assert "translates nothing" in verdict(CPU_HOST, checker()).reason


@pytest.mark.parametrize("allowed", [False, True])
def test_ctranslate2_2_says_that_no_conversion_gives_it_a_checker(allowed):
    old = host("cuda10.2", "10.2", T4)
    refused = verdict_as_checker(old, checker(), allow_newer_converter=allowed)
    assert "converter_version" in codes(refused)
    assert "will not help" in refused.reason and "3.16.0 or later" in refused.reason


def test_on_ctranslate2_3_a_checker_runs_on_the_cpu():
    old = host("cuda11", "11.8", T4)
    moved = verdict_as_checker(old, checker("3.24.0"))
    assert not moved.findings and not moved.gpus and "4.0.0 or later" in moved.device_reason
    assert "`device: cpu`" in verdict_as_checker(old, checker("3.24.0"), device="cuda").reason
    assert verdict_as_checker(host("cuda12", "12.8", T4), checker()).gpus


def test_releases_are_compared_as_numbers():
    assert codes(verdict(Host(Version("4.9.5"), cpus=2), bundle("4.10.0"))) == ["converter_version"]
    assert codes(verdict(Host(Version("4.10.0"), cpus=2), bundle("4.9.5"))) == []


@pytest.mark.parametrize("name", ["cpu", "CPU"])
@pytest.mark.parametrize(("installed", "advised"), [(NEXT, CURRENT), ("4.9.4", "4.9.4")])
def test_the_cure_for_a_cpu_entry_suits_this_server_and_the_image(name, installed, advised):
    missing = Folder(Path("/models/en-de"), exists=False)
    entry = {"from": "/data/new.pt", "runtime": name}
    result = verdict(Host(Version(installed), cpus=2), missing, convert=entry)
    assert f"--runtime {advised}`" in result.cure


def test_a_later_release_that_lacks_the_card_is_replaced_by_the_images_release():
    """The cuda12 extra allows that release, so installing the extra alone would change nothing."""
    code = dataclasses.replace(NAMED_GPU_CODE["cuda12"], machine_code=(80, 86))
    later = dataclasses.replace(host("cuda12", "12.8", T4), runtime=Version(NEXT), gpu_code=code)
    refused = verdict(later, bundle(NEXT), device="cuda")
    assert f"`pip install ctranslate2=={CURRENT}`" in refused.reason
    assert f"--runtime {CURRENT} --force" in refused.cure


def refusal_in(image, folder, **settings):
    return image_refusal(ModelConfig(path="/models/en-de", **settings), folder, image)


@pytest.mark.parametrize("image", NAMED_RUNTIMES)
def test_what_an_image_would_refuse_is_known_beforehand(image):
    release, header = str(NAMED_RUNTIMES[image]), Header(5, "TransformerSpec", 4)
    assert refusal_in(image, bundle(release, header=header)) is None
    newer = bundle(NEXT, header=header)
    assert refusal_in(image, newer) == (
        f"It was converted with CTranslate2 {NEXT}, and the {image} image runs {release}. Convert "
        f"it again with `ct2serve convert /data/old.pt --output /models/en-de --runtime {image} "
        "--force`."
    )
    assert f"`runtime: {image}`" in refusal_in(image, newer, convert={"from": "/data/old.pt"})
    assert refusal_in(image, newer, allow_newer_converter=True) is None


def test_an_image_is_given_no_cure_that_cannot_work():
    assert "will not help" in refusal_in("cuda10.2", bundle(oldest_runtime="3.3.0"))
    plain = refusal_in("cuda10.2", bundle(stamp=None))
    assert "binary version 6" in plain and "original checkpoint with `--runtime cuda10.2`" in plain


@pytest.mark.parametrize(
    ("image", "installed", "words"),
    [
        ("cpu", NEXT, f"{NEXT} is newer than the {CURRENT} in the cpu image"),
        ("cuda11", CURRENT, f"{CURRENT} is newer than the 3.24.0 in the cuda11 image"),
        ("cpu", "3.24.0", f"3.24.0 is older than the {CURRENT} in the cpu image"),
    ],
)
def test_a_runtime_that_is_not_the_images_gets_a_notice(image, installed, words):
    notice = image_notice(image, Host(Version(installed), cpus=2))
    assert words in notice and f"`--runtime {image}`" in notice


@pytest.mark.parametrize("installed", [Version("2.24.0"), Version("2.24.0+cu102"), None], ids=str)
def test_the_images_own_runtime_or_none_gets_no_notice(installed):
    assert image_notice("cuda10.2", Host(installed, cpus=2)) is None


def test_a_vocabulary_is_refused_only_by_the_releases_that_would_misread_it():
    folder = bundle(
        "2.24.0",
        header=Header(5, "TransformerSpec", 4),
        misread_before=((Version("3.3.0"), "It has Windows line ends."),),
    )
    assert codes(verdict(Host(Version("2.24.0"), cpus=2), folder)) == ["files"]
    assert codes(verdict(Host(Version("3.3.0"), cpus=2), folder)) == []


def test_a_plain_folders_fault_gets_no_advice_beside_its_own():
    result = verdict(CPU_HOST, bundle(stamp=None, damage=("It is a zip archive. Unpack it.",)))
    assert result.reason.startswith("It is a zip archive. Unpack it. If the server is running")
