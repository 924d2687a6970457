"""DeepL's protocol, under /v2 and /v3. docs/migrate-deepl.md lists what differs."""

from ct2serve.server.protocols.deepl import documents, glossary_routes, text
from ct2serve.server.protocols.deepl.wire import v2, v3

__all__ = ["documents", "glossary_routes", "text", "v2", "v3"]  # the modules add the routes
