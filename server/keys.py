"""Who is calling, and how much they may ask for."""

import functools
import hashlib
import hmac
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ct2serve.bundle.errors import BadRequest, TooLarge, Unavailable, UserError
from ct2serve.bundle.files import read_text
from ct2serve.core.config.schema import ApiKey, ServerConfig


@functools.cache
def _windows() -> Any:
    from limits.storage import MemoryStorage
    from limits.strategies import FixedWindowRateLimiter

    return FixedWindowRateLimiter(MemoryStorage())


@dataclass(eq=False)
class Caller:
    """The holder of one key, or everyone where there are no keys."""

    name: str | None = None  # for the log
    owner: str = ""  # stands for the key wherever something is stored or counted for it
    requests_per_minute: int | None = None
    characters_per_minute: int | None = None
    characters: int = 0  # accepted since this process started

    def spend_request(self) -> None:
        if self.requests_per_minute:
            self._spend("requests", 1, self.requests_per_minute)

    def spend_characters(self, count: int) -> None:
        if (limit := self.characters_per_minute) and count:
            if count > limit:
                raise TooLarge(
                    "too_many_characters",
                    f"The request has {count:,} characters, and this key may send {limit:,} a "
                    "minute. Send it in parts.",
                )
            self._spend("characters", count, limit)
        self.characters += count

    def _spend(self, what: str, count: int, limit: int) -> None:
        from limits import RateLimitItemPerMinute

        windows, item = _windows(), RateLimitItemPerMinute(limit)
        if not windows.test(item, self.owner, what, cost=count):  # `hit` charges for a refusal too
            wait = windows.get_window_stats(item, self.owner, what).reset_time - time.time()
            raise Unavailable("rate_limited", f"This key may send {limit:,} {what} a minute.", wait)
        windows.hit(item, self.owner, what, cost=count)


class Keys:
    """The configured keys. Those that `before` had too keep their count of characters."""

    def __init__(self, config: ServerConfig, before: "Keys | None" = None) -> None:
        self._users = dict(_callers("api_keys", config.api_keys))
        self._admins = dict(_callers("admin_keys", config.admin_keys))
        if self._users.keys() & self._admins.keys():
            raise UserError("One key is in both api_keys and admin_keys. Give admins their own.")
        self._anyone: Caller = before._anyone if before else Caller()
        for digest, caller in self._users.items():
            if before and digest in before._users:
                caller.characters = before._users[digest].characters

    @property
    def required(self) -> bool:
        return bool(self._users)

    def user(self, key: str | None) -> Caller:
        caller = _find(key, self._users) if self._users else self._anyone
        caller.spend_request()
        return caller

    def admin(self, key: str | None) -> Caller:
        if not self._admins:
            raise BadRequest("admin_off", "Admin routes are off. Set `admin_keys` to turn them on.")
        caller = _find(key, self._admins)
        caller.spend_request()
        return caller


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()


def _find(key: str | None, callers: dict[bytes, Caller]) -> Caller:
    if not key:
        raise BadRequest("missing_key", "This route needs a key, and none was sent.")
    # Every digest is compared, in constant time, so the time taken reveals nothing about a key.
    digest = _digest(key)
    found = [caller for known, caller in callers.items() if hmac.compare_digest(known, digest)]
    if not found:
        raise BadRequest("invalid_key", "The key is not valid for this route.")
    return found[0]


def _callers(section: str, entries: tuple[ApiKey, ...]) -> Iterator[tuple[bytes, Caller]]:
    for number, entry in enumerate(entries, 1):
        for key in _secrets(entry, f"Entry {number} of {section}"):
            digest = _digest(key)
            yield (
                digest,
                Caller(
                    entry.name or f"{section}[{number}]",
                    hashlib.sha256(digest).hexdigest()[:32],
                    entry.requests_per_minute,
                    entry.characters_per_minute,
                ),
            )


def _secrets(entry: ApiKey, where: str) -> list[str]:
    """An entry that gives no key is an error, since skipping it could leave the server open.

    No message names the entry's file or variable, in case a key was written there by mistake.
    """
    if entry.key_file:
        origin = "the file that its `key_file` names"
        try:
            lines = read_text(entry.key_file, "key file").split("\n")
        except (UserError, OSError):
            raise UserError(f"{where}: {origin} is missing, or is not readable UTF-8.") from None
    elif entry.key_env is not None:
        lines, origin = [os.environ.get(entry.key_env, "")], "the variable that its `key_env` names"
    else:
        lines, origin = [entry.key or ""], "its `key`"
    keys = [line.strip() for line in lines if line.strip()]
    if not keys:
        raise UserError(f"{where} gives no key: {origin} is empty or not set.")
    if not all(key.isascii() and key.isprintable() for key in keys):
        raise UserError(f"{where}: a key travels in a header, so {origin} must be plain ASCII.")
    return keys
