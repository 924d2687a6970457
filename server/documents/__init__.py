"""Uploaded files, translated in the background and kept in `state_dir`, for every protocol."""

from ct2serve.server.documents.entries import Status
from ct2serve.server.documents.jobs import Documents, Handle
from ct2serve.server.documents.translator import FileTranslator
from ct2serve.server.documents.upload import JobOptions, Upload

__all__ = ["Documents", "FileTranslator", "Handle", "JobOptions", "Status", "Upload"]
