"""The token in a callback URL. It says what it is good for, and is signed, so it needs no row of its own."""

import hmac
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import dataclass
from datetime import UTC, datetime
from struct import Struct

PREFIX = "pdc_"
"""By this, `domain/secrets.py` knows a token in any text."""

CALL_DIGITS = 16

# The Mission's uid, the expiry and the call. The name follows.
_HEAD = Struct(f">16sQ{CALL_DIGITS // 2}s")
_SIGNATURE_DIGITS = 32
_TOKEN = re.compile(rf"({PREFIX}[A-Za-z0-9_-]{{42,1200}})([0-9a-f]{{{_SIGNATURE_DIGITS}}})")


@dataclass(frozen=True)
class Callback:
    uid: str
    name: str
    expires_at: datetime
    call: str
    """The start of a hash of the call's key. So no two calls get the same token."""


def _signature(key: str, claim: str) -> str:
    return hmac.new(key.encode(), claim.encode(), "sha256").hexdigest()[:_SIGNATURE_DIGITS]


def write(key: str, callback: Callback) -> str:
    head = _HEAD.pack(bytes.fromhex(callback.uid), int(callback.expires_at.timestamp()), bytes.fromhex(callback.call))
    claim = PREFIX + urlsafe_b64encode(head + callback.name.encode()).decode().rstrip("=")
    return claim + _signature(key, claim)


def read(key: str, token: str) -> Callback | None:
    """None unless the token was written with this key, and is unchanged."""
    found = _TOKEN.fullmatch(token)
    if not (found and hmac.compare_digest(found[2], _signature(key, found[1]))):
        return None
    content = urlsafe_b64decode(found[1].removeprefix(PREFIX) + "==")
    uid, expiry, call = _HEAD.unpack_from(content)
    return Callback(uid.hex(), content[_HEAD.size :].decode(), datetime.fromtimestamp(expiry, UTC), call.hex())
