"""Uploaded files, translated in the background and kept in `state_dir`, for every protocol."""

from ct2serve.server.documents.jobs import Documents, Handle, Status
from ct2serve.server.documents.translation import JobOptions, Upload

__all__ = ["Documents", "Handle", "JobOptions", "Status", "Upload"]
