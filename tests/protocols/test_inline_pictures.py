"""An uploaded page is limited by its text and charged for it, whatever pictures it holds."""

import base64
import random

from support.documents import finished, submit

DOG, HUND = "The dog is small.", "Das Hund ist klein."
PAGES = {"a.html": '<img src="{}">\n<p>{}</p>\n', "a.md": "![]({})\n\n{}\n"}


def test_a_page_with_a_large_picture_is_detected_translated_and_charged_as_its_text(
    serve, toy_config
):
    server = serve(toy_config())
    picture = (
        "data:image/png;base64," + base64.b64encode(random.Random(0).randbytes(2**22)).decode()
    )
    for name, page in PAGES.items():
        reply = submit(server, page.format(picture, DOG), name, source="auto", target="de")
        status, result = finished(server, reply)
        assert (status["status"], status["characters"]) == ("done", len(DOG))
        assert result.text.replace(picture, "PICTURE") == page.format("PICTURE", HUND)
