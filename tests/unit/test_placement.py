import pytest

from ct2serve.bundle.errors import UserError
from ct2serve.core.config.schema import ModelConfig
from ct2serve.core.engine.faults import Fault, classify, explain
from ct2serve.core.engine.placement import choose_compute_type, place

PASCAL = {"float32", "int8", "int8_float32"}
AMPERE = PASCAL | {"float16", "int8_float16", "bfloat16", "int8_bfloat16"}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, (8, 1)), ({"replicas": 2}, (2, 4)), ({"threads": 4}, (2, 4)), ({"threads": 99}, (1, 8))],
)
def test_replicas_and_threads_fill_the_quota(settings, expected):
    placement = place(ModelConfig(path="x", **settings), (), 8)
    assert (placement.replicas, placement.threads) == expected


@pytest.mark.parametrize(
    ("stored", "float16_safe", "supported", "expected"),
    [
        ("int8", True, AMPERE, "int8_float16"),
        ("int8", False, AMPERE, "int8"),
        ("int8", True, PASCAL, "int8"),
        ("int8", True, {"float32"}, "float32"),
        ("float16", True, PASCAL, "float32"),
        ("float32", True, AMPERE, "float32"),
    ],
)
def test_the_compute_type_suits_the_card(stored, float16_safe, supported, expected):
    assert choose_compute_type("auto", stored, float16_safe, "cuda", supported) == expected


def test_a_type_that_the_card_lacks_is_refused_by_name():
    with pytest.raises(UserError, match=r"bfloat16 is not available.*float32, int8"):
        choose_compute_type("bfloat16", "int8", True, "cuda", PASCAL)


@pytest.mark.parametrize(
    ("message", "advice"),
    [
        ("CUDA failed with error initialization error", "nvidia-smi"),
        ("CUDA failed with error CUDA driver version is insufficient for CUDA runtime", "doctor"),
        ("Library libcublas.so.11 is not found or cannot be loaded", "'.[cuda11]'"),
    ],
)
def test_the_known_cuda_errors_are_explained(message, advice):
    assert classify(RuntimeError(message)) is Fault.FATAL
    assert advice in explain(RuntimeError(message))
