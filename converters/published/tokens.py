"""Recognising that Hugging Face refused the user's token, whose value is never shown."""

import os
from typing import Any

_VARIABLES = ("HF_OIDC_RESOURCE", "HF_TOKEN", "HUGGING_FACE_HUB_TOKEN")  # in the client's order


def token_fault(error: BaseException) -> str | None:
    """What to tell the user, if the token is why a request failed.

    The hub answers an expired or wrong token with 401, even for a public model. It answers the same
    to a stranger who asks for a model that does not exist, and the client reports both as a missing
    repository. So it is the request that tells them apart: one of them carried a token.
    """
    for cause in _causes(error):
        response: Any = getattr(cause, "response", None)
        if response is not None and response.status_code == 401:
            if "authorization" in response.request.headers and not _is_accepted():
                return _advice("Hugging Face refused {}. It has expired, or is wrong.")
            return None
    if _is_malformed():  # the HTTP library's own error would quote it
        return _advice("Hugging Face cannot be sent {}, as it has characters that no token has.")
    return None


def _causes(error: BaseException | None) -> list[BaseException]:
    return [error, *_causes(error.__cause__)] if error else []


def _is_accepted() -> bool:
    """A mirror may answer 401 for a missing model even to a good token, so ask about the token."""
    from huggingface_hub import whoami

    try:
        return bool(whoami())
    except Exception:  # the client lets its HTTP library's errors through
        return False


def _is_malformed() -> bool:
    from huggingface_hub import constants, get_token

    try:
        token = "" if constants.HF_HUB_DISABLE_IMPLICIT_TOKEN else get_token() or ""
    except Exception:  # then the request failed in the same way, and its error says why
        return False
    return not (token.isascii() and token.isprintable())


def _advice(finding: str) -> str:
    from huggingface_hub import constants

    if name := next((name for name in _VARIABLES if os.environ.get(name, "").strip()), None):
        token, remedy = f"the token from {name}", f"Set a new one, or unset {name}"
    else:
        token = f"the token that `hf auth login` stored in {constants.HF_TOKEN_PATH}"
        remedy = "Run `hf auth login --force`, or `hf auth logout`"
    return f"{finding.format(token)} {remedy}: public models need no token."
