"""DeepL's protocol, under /v2 and /v3. docs/how-to/move-from-deepl.md lists what differs."""

from ct2serve.server.protocols.deepl import documents, glossary_routes, languages, text
from ct2serve.server.protocols.deepl.wire import v2, v3

# Importing each module adds its routes to `v2` and `v3`.
__all__ = ["documents", "glossary_routes", "languages", "text", "v2", "v3"]
