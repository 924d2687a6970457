"""The protocol of OpenNMT-py's REST server, under /translator."""

from ct2serve.server.protocols.opennmt.routes import protocol

__all__ = ["protocol"]
