"""The blob store, in S3 or a folder. Content is stored by org and hash, and verified on every read."""

import asyncio
import os
import tempfile
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar
from urllib.parse import quote, urlsplit

from ..domain.base import digest
from ..domain.errors import Corrupted, SettingsError, Unavailable

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client

T = TypeVar("T")


class _Backend(Protocol):
    def write(self, key: str, content: bytes) -> None: ...

    def read(self, key: str) -> bytes | None: ...

    def delete(self, key: str) -> None: ...


class Blobs:
    def __init__(self, url: str, aws: Mapping[str, str]) -> None:
        parts = urlsplit(url)
        if parts.scheme == "s3" and parts.netloc:
            self._backend: _Backend = _Bucket(parts.netloc, parts.path.strip("/"), aws)
        elif "://" in url and parts.scheme != "file":
            raise SettingsError("PERDURE_BLOB_URL is neither s3://bucket/prefix nor a folder: set it to one of those")
        else:
            url = str(Path(url.removeprefix("file://")).expanduser().absolute())
            self._backend = _Folder(Path(url))
        self.place = url

    def address(self, org: str, sha256: str) -> str:
        """An S3 URL or a path, which an operator's own tools can open."""
        return f"{self.place.rstrip('/')}/{_key(org, sha256)}"

    async def put(self, org: str, content: bytes) -> str:
        """What a Mission stores goes through `blob_holds`, which keeps it from `prune` until its row is written."""

        def write() -> str:
            sha256 = digest(content)
            self._backend.write(_key(org, sha256), content)
            return sha256

        return await self._run(write)

    async def get(self, org: str, sha256: str) -> bytes:
        def read() -> bytes:
            content = self._backend.read(_key(org, sha256))
            if content is None or digest(content) != sha256:
                fault = "is missing from" if content is None else "does not match its hash in"
                raise Corrupted(f"blob {sha256[:12]} {fault} {self.place}: check PERDURE_BLOB_URL, or restore it")
            return content

        return await self._run(read)

    async def delete(self, org: str, sha256: str, in_time: Callable[[], bool]) -> None:
        def delete() -> None:
            if not in_time():
                raise TimeoutError("deleting took too long, so run `prune` again")
            self._backend.delete(_key(org, sha256))

        await self._run(delete)

    async def _run(self, work: Callable[[], T]) -> T:
        try:
            return await asyncio.to_thread(work)
        except OSError as error:
            raise Unavailable(
                f"cannot use the blob store at {self.place} ({error}): check it, and PERDURE_BLOB_URL"
            ) from error


def _key(org: str, sha256: str) -> str:
    return f"{quote(org, safe='')}/{quote(sha256[:2], safe='')}/{quote(sha256, safe='')}"


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".partial-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)


class _Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def write(self, key: str, content: bytes) -> None:
        write_atomically(self._root / key, content)

    def read(self, key: str) -> bytes | None:
        try:
            return (self._root / key).read_bytes()
        except FileNotFoundError:
            return None

    def delete(self, key: str) -> None:
        (self._root / key).unlink(missing_ok=True)


class _Bucket:
    def __init__(self, bucket: str, prefix: str, aws: Mapping[str, str]) -> None:
        self._bucket = bucket
        self._prefix = f"{prefix}/" if prefix else ""
        self._aws = aws

    @cached_property
    def _client(self) -> "S3Client":
        import boto3
        from botocore.config import Config

        aws = self._aws
        session = boto3.Session(
            aws_access_key_id=aws.get("AWS_ACCESS_KEY_ID"),
            aws_secret_access_key=aws.get("AWS_SECRET_ACCESS_KEY"),
            aws_session_token=aws.get("AWS_SESSION_TOKEN"),
            region_name=aws.get("AWS_REGION") or aws.get("AWS_DEFAULT_REGION"),
            profile_name=aws.get("AWS_PROFILE"),
        )
        return session.client(  # pyright: ignore[reportUnknownMemberType]
            "s3",
            endpoint_url=aws.get("AWS_ENDPOINT_URL_S3") or aws.get("AWS_ENDPOINT_URL"),
            config=Config(connect_timeout=5, retries={"total_max_attempts": 2, "mode": "standard"}),
        )

    def _call(self, request: Callable[["S3Client"], T]) -> T | None:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            return request(self._client)
        except ClientError as error:
            if error.response.get("Error", {}).get("Code") == "NoSuchKey":
                return None
            raise OSError(str(error)) from error
        except (BotoCoreError, ValueError) as error:
            raise OSError(str(error)) from error

    def write(self, key: str, content: bytes) -> None:
        self._call(lambda s3: s3.put_object(Bucket=self._bucket, Key=self._prefix + key, Body=content))

    def read(self, key: str) -> bytes | None:
        return self._call(lambda s3: s3.get_object(Bucket=self._bucket, Key=self._prefix + key)["Body"].read())

    def delete(self, key: str) -> None:
        self._call(lambda s3: s3.delete_object(Bucket=self._bucket, Key=self._prefix + key))
