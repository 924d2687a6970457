"""A state_dir as the first release wrote it. Never change these files; add a new format's."""

import io
import os
import time

import deepl

from support.serving import until

GLOSSARY, FILE = "0b1c6a52-6a0e-4f0e-9d3a-7d1f2f6c8e11", "9e7d1c0a-3b52-4a6f-8c11-2f4e6a8b0d22"
WAITING, DONE, FAILED = (digit * 32 for digit in "123")
STATE = {
    f"glossaries/_{GLOSSARY}": (
        f'{{"glossary_id": "{GLOSSARY}", "name": "pets", "creation_time": '
        '"2026-12-01T10:00:00.000Z", "dictionaries": [{"source_lang": "en", "target_lang": "de", '
        '"entry_count": 1}]}\n[{"dog": "Wolf"}]'
    ),
    f"documents/_{WAITING}": (
        '{"key": "K", "status": "translating", "attempts": 1, "name": "a.txt", "options": '
        '{"target_lang": "DE", "source_lang": "EN", "formality": "prefer_less", "glossary_ids": '
        f'["{GLOSSARY}"]}}}}\nThe dog is small.'
    ),
    f"documents/_{DONE}": (
        '{"key": "K", "status": "done", "name": "a_de.txt", "billed_characters": 4, "warnings": '
        '[{"code": "untranslated", "message": "It was not translated."}]}\nHund'
    ),
    f"documents/_{FAILED}": '{"key": "K", "status": "error", "error_message": "It broke."}\n',
    f"files/_{FILE}": '{"name": "a_de.txt"}\nKatze',
}


def test_it_opens_whole(serve, toy_config, tmp_path):
    for name, content in STATE.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
        os.utime(tmp_path / name, (time.time() - 60,) * 2)
    server = serve(toy_config(state_dir=tmp_path))
    client = deepl.DeepLClient("any", server_url=server.url)

    def status(id):
        return client.translate_document_get_status(deepl.DocumentHandle(id, "K"))

    def download(id):
        client.translate_document_download(deepl.DocumentHandle(id, "K"), output := io.BytesIO())
        return output.getvalue().decode()

    assert client.get_glossary_entries(client.list_glossaries()[0]) == {"dog": "Wolf"}
    assert (status(DONE).billed_characters, download(DONE)) == (4, "Hund")
    assert status(FAILED).error_message == "It broke."
    until(lambda: status(WAITING).done, "the waiting document")
    assert download(WAITING) == "Das Wolf ist klein."
    assert server.client.get(f"/libre/download_file/{FILE}.a_de.txt").text == "Katze"
