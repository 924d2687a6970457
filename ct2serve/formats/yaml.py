"""Messages in YAML. Strings change, and keys, comments, anchors and order do not."""

from ct2serve.formats import keys
from ct2serve.formats.document import Document, FileOptions, malformed
from ct2serve.formats.edits import Edits
from ct2serve.formats.locales import is_source
from ct2serve.text.readers import yaml_strings
from ct2serve.text.readers.yaml_strings import InvalidYaml, Scalar
from ct2serve.text.unit import KeyPath


def parse(text: str, options: FileOptions) -> Document:
    edits = Edits(text)
    try:
        scalars = list(yaml_strings.scalars(text, 0, len(text)))
    except InvalidYaml as error:
        raise malformed("YAML", error.line, error.problem) from None
    mappings: dict[KeyPath, dict[str, Scalar]] = {}
    for key in (scalar for scalar in scalars if scalar.is_key):
        mappings.setdefault(key.path[:-1], {})[key.value] = key
    # Rails keeps all messages under their language's code. If that key stayed, the application
    # would load the translation in place of the original.
    roots = list(mappings.get((), {}).values())
    if len(roots) == 1 and len(scalars) > 2 and is_source(roots[0].value, options):
        edits.replace(roots[0].start, roots[0].end, yaml_strings.spelled(roots[0], options.target))
    for scalar in scalars:
        if scalar.is_key:
            parent = scalar.path[:-1]
            keys.check_plural_keys(edits, mappings.pop(parent, {}), parent, options.target)
        elif not declare_language(edits, scalar, options):
            keys.add_value(edits, yaml_strings.value_of(text, scalar), scalar.path, options)
    return edits.document()


def declare_language(edits: Edits, scalar: Scalar, options: FileOptions) -> bool:
    """If the value is the file's language, as in `lang: en`, change it and return true."""
    if declares := not scalar.is_key and keys.names_source(scalar.path, scalar.value, options):
        edits.replace(scalar.start, scalar.end, yaml_strings.spelled(scalar, options.target))
    return declares
