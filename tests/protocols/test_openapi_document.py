"""The OpenAPI document is whole, and its examples and defaults fit their own schemas."""

import functools
import operator

import jsonschema
import pytest

from ct2serve.server.app import create_api


@pytest.fixture(scope="module")
def document():
    return create_api().openapi()


def objects(part):
    if isinstance(part, dict):
        yield part
    if isinstance(part, dict | list):
        for each in part.values() if isinstance(part, dict) else part:
            yield from objects(each)


def test_every_reference_resolves(document):
    references = {each["$ref"] for each in objects(document) if "$ref" in each}
    assert len(references) > 10
    for reference in references:
        start, *path = reference.split("/")
        assert start == "#" and functools.reduce(operator.getitem, path, document)


def test_every_example_and_default_of_a_request_is_valid(document):
    bodies = [each["requestBody"] for each in objects(document) if "requestBody" in each]
    schemas = list(objects(bodies))
    values = [(example, each) for each in schemas for example in each.get("examples", ())]
    values += [(each["default"], each) for each in schemas if "default" in each]
    assert len(values) > 20
    for value, schema in values:
        jsonschema.validate(value, schema)


def test_a_pair_is_described(document):
    body = document["paths"]["/quality"]["post"]["requestBody"]["content"]["application/json"]
    assert body["schema"]["properties"]["pairs"]["items"]["required"] == ["text", "translation"]
