"""`selftest` must not pass on cards that compute nothing, or that crash the engine."""

import json

from support.serving import run


def selftest(bundle, gpu, *flags):
    result = run("selftest", bundle, "--json", *flags, env=gpu.env)
    report = json.loads(result.stdout)
    assert (result.returncode, report["passed"], report["settings"]) == (1, False, None)
    return {step["name"]: (step["result"], step["reason"]) for step in report["steps"]}


def test_kernels_that_compute_nothing_fail_every_comparison(host, bundle):
    gpu = host(cards=(60, 60), mib=50)  # this capability has only float32
    steps = selftest(bundle, gpu, "--device", "all", "--force-shortage")
    assert {name: result for name, (result, _) in steps.items()} == {
        "gate": "pass",
        "reference": "pass",
        "compare cuda:0 float32": "fail",
        "largest batch": "fail",
        "memory shortage": "fail",
        "reload cuda:0": "fail",
        "reload cuda:1": "fail",
        "server": "fail",
        "workers": "skipped",
        "throughput": "skipped",
    }
    # Each step ran to its end, and failed only for its output.
    for result, reason in steps.values():
        assert result != "fail" or "translations equal the CPU's" in reason, reason
    assert "ran out of memory, and the budget went from" in steps["memory shortage"][1]


def test_a_crash_of_the_engine_fails_its_step_and_the_report_goes_on(host, bundle):
    gpu = host(cards=(60,))
    gpu.inject(crash=True)
    steps = selftest(bundle, gpu)
    for name in ("compare cuda:0 float32", "largest batch", "reload cuda:0"):
        assert steps[name][0] == "fail" and "crashed with signal 6" in steps[name][1]
    assert steps["server"][0] == "fail" and "crashed with signal 6" in steps["server"][1]
    assert steps["memory shortage"][0] == "skipped"
    assert "--force-shortage" in steps["memory shortage"][1]


def test_a_type_that_cublas_refuses_is_skipped(host, bundle):
    gpu = host(cards=(61,), mib=20)  # this capability has int8 and float32
    gpu.inject(int8_rows=1)
    result, reason = selftest(bundle, gpu)["compare cuda:0 int8"]
    assert result == "skipped" and "cuBLAS refuses this type" in reason
