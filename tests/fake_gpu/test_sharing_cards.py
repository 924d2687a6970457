"""Processes that were each given a card, a share of one, or none."""

import pytest

from support import serving
from support.stamps import restamped
from support.toy_datasets import read_jsonl, sentences, write_jsonl


def test_a_share_of_a_card_makes_smaller_batches_and_none_means_the_cpu(host, serve, bundle):
    def model(share):
        config = {"server": {"gpu_share": share}, "models": {"toy": {"path": bundle}}}
        server = serve(config, env=host(mib=1024).env)
        device = server.client.get("/models").json()["models"][0]["device"]
        return device, server.metric("batch_budget_tokens", model="toy")

    devices, budgets = zip(model(1), model(0.05), model(0), strict=True)
    assert devices == ("cuda:0", "cuda:0", "cpu")
    assert budgets[1] < budgets[0] / 2


@pytest.mark.parametrize("broken", [-1, 1])
def test_each_worker_has_a_card_of_its_own(host, bundle, tmp_path, broken):
    """With the second card broken, the run fails, which shows that a worker was given that one."""
    brief = restamped(bundle, tmp_path, max_target_tokens=48)  # the fake never ends a sentence
    write_jsonl(tmp_path / "in.jsonl", [f"{text} {text}" for text in sentences(20)])
    flags = ["--field", "text", "--raw", "--beam-size", "1", "--device", "all", "--workers", "2"]
    env = host(cards=(90, 90), broken=broken).env
    done = serving.run(
        "translate", "in.jsonl", "-m", brief, "-o", "out", *flags, env=env, cwd=tmp_path
    )
    if broken < 0:
        assert (done.returncode, len(read_jsonl(tmp_path / "out"))) == (0, 20), done.stderr
    else:
        assert done.returncode == 1 and "CUDA" in done.stderr
