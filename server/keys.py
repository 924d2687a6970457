"""Who is calling, and how much they may ask for."""

import hashlib
import hmac
import os
from collections.abc import Iterator
from dataclasses import dataclass

from ct2serve.bundle.errors import BadRequest, TooLarge, UserError
from ct2serve.bundle.files import read_text
from ct2serve.core.config.schema import ApiKey, ServerConfig
from ct2serve.server.ledger import Ledger


@dataclass(frozen=True)
class Key:
    """What is known of one key, without its secret."""

    name: str | None = None  # for the log
    owner: str = ""  # stands for the key wherever something is stored or counted for it
    requests_per_minute: int | None = None
    characters_per_minute: int | None = None


ANYONE = Key()  # stands for every caller where there are no keys


class Caller:
    """The holder of a key, who is charged for requests and characters."""

    def __init__(self, key: Key, ledger: Ledger) -> None:
        self.name, self.owner = key.name, key.owner
        self._key, self._ledger = key, ledger

    async def spend_request(self) -> None:
        if limit := self._key.requests_per_minute:
            await self._ledger.spend(self.owner, "requests", 1, limit)

    async def spend_characters(self, count: int) -> None:
        if (limit := self._key.characters_per_minute) and count:
            if count > limit:
                raise TooLarge(
                    "too_many_characters",
                    f"The request has {count:,} characters, and this key may send {limit:,} a "
                    "minute. Send it in parts.",
                )
            await self._ledger.spend(self.owner, "characters", count, limit)
        self._ledger.add_characters(self.owner, count)

    async def characters(self) -> int:
        """The characters that were accepted from this key since the server started."""
        return await self._ledger.characters(self.owner)


class Keys:
    """The configured keys."""

    def __init__(self, config: ServerConfig) -> None:
        self._users = dict(_keys("api_keys", config.api_keys))
        self._admins = dict(_keys("admin_keys", config.admin_keys))
        if self._users.keys() & self._admins.keys():
            raise UserError("One key is in both api_keys and admin_keys. Give admins their own.")

    @property
    def required(self) -> bool:
        return bool(self._users)

    def user(self, secret: str | None) -> Key:
        return _find(secret, self._users) if self._users else ANYONE

    def admin(self, secret: str | None) -> Key:
        if not self._admins:
            raise BadRequest("admin_off", "Admin routes are off. Set `admin_keys` to turn them on.")
        return _find(secret, self._admins)


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()


def _find(secret: str | None, keys: dict[bytes, Key]) -> Key:
    if not secret:
        raise BadRequest("missing_key", "This route needs a key, and none was sent.")
    # Every digest is compared, in constant time, so the time taken reveals nothing about a key.
    digest = _digest(secret)
    found = [key for known, key in keys.items() if hmac.compare_digest(known, digest)]
    if not found:
        raise BadRequest("invalid_key", "The key is not valid for this route.")
    return found[0]


def _keys(section: str, entries: tuple[ApiKey, ...]) -> Iterator[tuple[bytes, Key]]:
    for number, entry in enumerate(entries, 1):
        for key in _secrets(entry, f"Entry {number} of {section}"):
            digest = _digest(key)
            yield (
                digest,
                Key(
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
