"""Encrypting what Temporal stores: the keys, the codec, and failures."""

import base64
import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

from pydantic import SecretStr
from temporalio.api.common.v1 import Payload
from temporalio.api.failure.v1 import Failure
from temporalio.converter import (
    DataConverter,
    DefaultFailureConverterWithEncodedAttributes,
    PayloadCodec,
    PayloadConverter,
    SerializationContext,
    WithSerializationContext,
    WorkflowSerializationContext,
)
from temporalio.exceptions import ApplicationError

from ...domain.errors import SettingsError
from ...domain.schedules.firing import FIRING_FAILED, UNENCRYPTED
from ...domain.workflow_calls.payloads import is_users_workflow

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

Ciphers = dict[bytes, "AESGCM"]
"""By id. The first encrypts."""

_ENCODING = b"binary/encrypted"
_KEY_ID = "encryption-key-id"
# A host's own codec may use the same encoding and field.
_OURS = b"perdure-"
_NONCE_BYTES = 12


class CannotDecrypt(SettingsError):
    """Raised from the codec, this fails the whole workflow task. So the payload waits, and no signal is dropped."""


def read_keys(setting: SecretStr | None) -> Ciphers:
    if not setting:
        return {}
    texts = [text.strip() for text in setting.get_secret_value().split(",")]
    keys = [_read_key(text, f"key {n} of " if len(texts) > 1 else "") for n, text in enumerate(texts, 1)]
    try:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM
    except ImportError:
        raise SettingsError(
            "PERDURE_ENCRYPTION_KEY needs an extra: run `pip install '.[encryption]'` in Perdure's checkout"
        ) from None
    return {_OURS + hashlib.sha256(_OURS + key).hexdigest()[:12].encode(): AESGCM(key) for key in keys}


def _read_key(text: str, which: str) -> bytes:
    remedy = "make one with `openssl rand -base64 32`"
    if re.fullmatch(r"[0-9A-Fa-f]{64}", text):
        key = bytes.fromhex(text)
    elif re.fullmatch(r"[A-Za-z0-9+/_-]{43}=?", text):
        key = base64.urlsafe_b64decode(text.rstrip("=") + "=")
    else:
        raise SettingsError(f"{which}PERDURE_ENCRYPTION_KEY is not 32 bytes in base64 or hex: {remedy}")
    # Fewer than one random key in 10^12 looks like this.
    if len(set(key)) < 16 or all(32 <= byte < 127 for byte in key):
        raise SettingsError(f"{which}PERDURE_ENCRYPTION_KEY is a pattern or a phrase, not random bytes: {remedy}")
    return key


@dataclass(frozen=True)
class _Codec(PayloadCodec, WithSerializationContext):
    """AES-256-GCM around the host's codec, which may compress. What is not encrypted passes through."""

    keys: Ciphers = field(repr=False)
    inner: PayloadCodec | None
    encrypts: bool = True

    def with_context(self, context: SerializationContext) -> Self:
        # The worker that runs a user's workflow does not have Perdure's keys.
        encrypts = not (isinstance(context, WorkflowSerializationContext) and is_users_workflow(context.workflow_id))
        inner = self.inner.with_context(context) if isinstance(self.inner, WithSerializationContext) else self.inner
        return (
            self if inner is self.inner and encrypts == self.encrypts else replace(self, inner=inner, encrypts=encrypts)
        )

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        encoded = await self.inner.encode(payloads) if self.inner else list(payloads)
        if not (self.keys and self.encrypts) or all(UNENCRYPTED in payload.metadata for payload in payloads):
            return encoded
        return [self._encrypt(payload) for payload in encoded]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        decrypted = [self._decrypt(payload) for payload in payloads]
        return await self.inner.decode(decrypted) if self.inner else decrypted

    def _encrypt(self, payload: Payload) -> Payload:
        (id, key), nonce = next(iter(self.keys.items())), os.urandom(_NONCE_BYTES)
        data = nonce + key.encrypt(nonce, payload.SerializeToString(), None)
        return Payload(metadata={"encoding": _ENCODING, _KEY_ID: id}, data=data)

    def _decrypt(self, payload: Payload) -> Payload:
        id = payload.metadata.get(_KEY_ID, b"")
        if not id.startswith(_OURS):
            return payload
        about = f"a payload in Temporal is encrypted with the key {id[:40].decode(errors='replace')}"
        if id not in self.keys:
            has = f"holds only {b', '.join(self.keys).decode()}" if self.keys else "is not set"
            raise CannotDecrypt(
                f"{about}, and PERDURE_ENCRYPTION_KEY {has}: give every worker and client that key, "
                "after a comma if it is an older one"
            )
        from cryptography.exceptions import InvalidTag

        try:
            nonce, data = payload.data[:_NONCE_BYTES], payload.data[_NONCE_BYTES:]
            return Payload.FromString(self.keys[id].decrypt(nonce, data, None))
        except (InvalidTag, ValueError):
            raise CannotDecrypt(
                f"{about}, and has been altered: terminate its workflow, and retry the Mission"
            ) from None


class _Failures(DefaultFailureConverterWithEncodedAttributes):
    def to_failure(self, exception: BaseException, payload_converter: PayloadConverter, failure: Failure) -> None:
        # Under the wrong key, this would be unreadable to just those who can put it right.
        for error in (exception, exception.__cause__):
            if isinstance(error, CannotDecrypt):
                failure.message, failure.application_failure_info.type = str(error), CannotDecrypt.__name__
                return
        if isinstance(exception, ApplicationError) and exception.type == FIRING_FAILED:
            failure.message, failure.application_failure_info.type = exception.message, FIRING_FAILED
            failure.application_failure_info.non_retryable = exception.non_retryable
            return
        super().to_failure(exception, payload_converter, failure)


def encrypting(converter: DataConverter, keys: Ciphers) -> DataConverter:
    """With no key there is still a codec, to refuse what is encrypted. A converter that did would drop signals."""
    failures = _Failures if keys else converter.failure_converter_class
    return replace(converter, payload_codec=_Codec(keys, converter.payload_codec), failure_converter_class=failures)


def lacked_key(failure: Failure) -> Failure | None:
    """The part of a worker's failure that says that it could not decrypt."""
    return next(
        (f for f in (failure, failure.cause) if f.application_failure_info.type == CannotDecrypt.__name__), None
    )
