"""The storage backend for S3-compatible stores, in which an object appears only once complete."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from tempfile import SpooledTemporaryFile
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage

from annotation.core import scratch

MOST_BYTES_IN_MEMORY = 32 * 2**20
CLIENT = Config(
    s3={"addressing_style": "path"},
    signature_version="s3v4",
    connect_timeout=5,
    retries={"mode": "standard", "total_max_attempts": 4},
    # Many stores other than Amazon's refuse the newer checksums.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


class Store(S3Storage):
    """S3 storage that raises OSErrors as a disk does: FileNotFoundError or ConnectionError."""

    def __init__(self, **options: Any) -> None:
        super().__init__(client_config=CLIENT, **options)

    def __str__(self) -> str:
        return f"{self.endpoint_url}/{self.bucket_name}/{self.location}".rstrip("/")

    def _open(self, name: str, mode: str = "rb") -> File:
        """Downloads the file in one request, where the parent class makes three."""
        folder = str(scratch.own_folder())
        copy = SpooledTemporaryFile(MOST_BYTES_IN_MEMORY, dir=folder)  # noqa: SIM115
        with self._raising_os_errors(name):
            found = self.connection.meta.client.get_object(
                Bucket=self.bucket_name, Key=self._normalize_name(name)
            )
            with closing(found["Body"]) as body:
                shutil.copyfileobj(body, copy)
        file = File(copy, name)
        file.size = copy.tell()
        file.seek(0)
        return file

    def _save(self, name: str, content: File) -> str:
        with self._raising_os_errors(name):
            return super()._save(name, content)

    def delete(self, name: str) -> None:
        with self._raising_os_errors(name):
            super().delete(name)

    def exists(self, name: str) -> bool:
        with self._raising_os_errors(name):
            return super().exists(name)

    def size(self, name: str) -> int:
        with self._raising_os_errors(name):
            return super().size(name)

    def get_modified_time(self, name: str) -> datetime:
        with self._raising_os_errors(name):
            return super().get_modified_time(name)

    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        with self._raising_os_errors(name):
            return super().listdir(name)

    def require_bucket(self) -> None:
        """Raises ConnectionError unless the bucket exists and can be reached."""
        try:
            with self._raising_os_errors(""):
                self.connection.meta.client.head_bucket(Bucket=self.bucket_name)
        except FileNotFoundError:
            raise ConnectionError(f"The file store has no bucket {self.bucket_name}.") from None

    @contextmanager
    def _raising_os_errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except ClientError as error:
            if error.response["Error"].get("Code") in ("404", "NoSuchKey"):
                raise FileNotFoundError(f"{name} is not in the file store.") from None
            raise ConnectionError(f"The file store refused: {error}") from None
        except (BotoCoreError, Boto3Error) as error:
            raise ConnectionError(f"The file store cannot be used: {error}") from None
