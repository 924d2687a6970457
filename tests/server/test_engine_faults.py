from support.serving import error_of, until


def test_a_poisonous_sentence_fails_alone(serve, toy, clients, pairs):
    server = serve(toy(cpu_threads=1), faulty=True)
    warm_ups = len(server.engine_calls())
    server.inject(hold=True, poison="garden")
    clients.submit(server.post, "A bird.", raw=True)
    until(lambda: len(server.engine_calls()) > warm_ups)
    clean = [pair for pair in pairs if "garden" not in pair[0].lower()][:12]
    replies = [clients.submit(server.translate, source, raw=True) for source, _ in clean]
    poisoned = clients.submit(server.post, "The garden is green.", raw=True)
    until(lambda: server.metric("queue_sentences") == 13)
    server.inject(poison="garden")
    assert [reply.result() for reply in replies] == [expected for _, expected in clean]
    assert error_of(poisoned.result()) == (500, "translation_failed")
    assert "garden" not in server.log
    assert server.models()["toy"]["status"] == "ready"


def test_a_lack_of_memory_halves_the_batch_and_lowers_the_budget(serve, toy, pairs):
    server = serve(toy(), faulty=True)
    budget = server.metric("batch_budget_tokens")
    server.inject(memory_above=4)
    sources, expected = zip(*pairs, strict=True)
    assert server.translate(sources, raw=True) == list(expected)
    assert server.metric("batch_budget_tokens") < budget / 2
    assert server.metric("engine_faults_total", kind="out_of_memory") > 0
    server.inject(memory_above=0)
    assert error_of(server.post("The dog eats.")) == (503, "out_of_memory")


def test_a_model_is_loaded_again_after_a_cuda_error(serve, toy):
    server = serve(toy(), faulty=True)
    expected = server.translate("The dog eats.")
    server.inject(fatal="once", hold_load=True)
    assert error_of(server.post("The dog eats.")) == (503, "model_failed")
    until(lambda: server.models()["toy"]["status"] == "failed")
    assert "illegal memory access" in server.models()["toy"]["reason"]
    assert server.client.get("/ready").status_code == 503
    server.inject(fatal="once")
    until(lambda: server.client.get("/ready").status_code == 200)
    assert server.translate("The dog eats.") == expected
    assert server.client.get("/health").status_code == 200


def test_a_cuda_error_that_lasts_fails_the_health_check_and_ends_the_process(serve, toy):
    server = serve(toy(shutdown_grace=3), faulty=True)
    server.inject(fatal=True)
    assert error_of(server.post("The dog eats.")) == (503, "model_failed")
    until(lambda: server.client.get("/health").status_code == 503)
    assert server.process.wait(60) == 1


def test_a_stuck_engine_answers_its_clients_and_ends_the_process(serve, toy):
    server = serve(toy(stuck_timeout=2, shutdown_grace=3), faulty=True)
    server.inject(hold=True)
    reply = server.post("The dog eats.")
    assert error_of(reply) == (503, "model_failed")
    assert "stuck" in reply.json()["error"]["message"]
    assert error_of(server.client.get("/health")) == (503, "needs_restart")
    assert server.process.wait(60) == 1


def test_a_model_that_failed_to_load_is_tried_again(serve, toy):
    server = serve(toy({"load": "on_demand"}), faulty=True)
    server.inject(load_error="CUDA failed with error out of memory")
    reply = server.post("The dog eats.")
    assert error_of(reply) == (503, "model_failed")
    assert "max_loaded_models" in reply.json()["error"]["message"]
    server.inject()
    until(lambda: server.post("The dog eats.").status_code == 200)
