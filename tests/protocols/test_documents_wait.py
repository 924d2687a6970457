"""A document that was accepted waits for a model or for its key's next minute, and is not lost."""

from support.documents import finished, status, submit
from support.serving import error_of, until

DOG, HUND = "The dog is small.", "Das Hund ist klein."
SENTENCE = "The woman reads the book and the child eats the bread."


def test_request_timeout_is_not_for_documents(serve, toy_config):
    server = serve(toy_config(limits={"request_timeout": 0.5}), faulty=True)
    server.inject(hold=True)
    replies = [
        submit(server, SENTENCE, source=source, target="de") for source in ["en", "auto"] * 4
    ]
    assert error_of(server.post(DOG)) == (504, "deadline_passed")
    server.inject()
    assert [finished(server, reply)[0]["status"] for reply in replies] == ["done"] * 8


def test_files_wait_for_their_keys_next_minute_and_delay_no_other_key(serve, toy_config):
    keys = ["other", {"key": "slow", "characters_per_minute": 400_000}]
    server = serve(toy_config(api_keys=keys))
    text = f"{' ' * 199}\n" * 700 + DOG  # it is large, and two fit into a minute

    def use(key):
        server.client.headers["Authorization"] = f"Bearer {key}"

    use("slow")
    replies = [submit(server, text) for _ in range(4)]
    for id in (reply.json()["id"] for reply in replies[2:]):
        waiting = until(lambda: status(server, id).get("waiting"))  # noqa: B023
        assert (status(server, id)["status"], waiting["code"]) == ("queued", "rate_limited")
    assert error_of(submit(server, text * 3)) == (413, "too_many_characters")
    use("other")
    assert finished(server, submit(server, text))[0]["status"] == "done"
    use("slow")
    assert status(server, id)["status"] == "queued"
    assert [finished(server, reply)[1].text for reply in replies] == [text.replace(DOG, HUND)] * 4
    usage = server.client.get("/v2/usage", headers={"Authorization": "DeepL-Auth-Key slow"})
    assert usage.json()["character_count"] == 4 * len(text)


def test_a_document_waits_for_a_model_that_has_failed(serve, toy_config):
    server = serve(toy_config(), faulty=True)
    server.inject(hold=True)
    accepted = submit(server, DOG)
    server.inject(fatal="once", hold_load=True)
    waiting = until(lambda: status(server, accepted.json()["id"]).get("waiting"))
    assert waiting["code"] == "model_failed"
    server.inject(fatal="once")
    state, result = finished(server, accepted)
    assert result.text == HUND and "waiting" not in state
