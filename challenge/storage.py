"""Stored files. A file is durable before any row names it, and never changes afterwards."""

import errno
import logging
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import zstandard
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from challenge.errors import UnavailableError

logger = logging.getLogger(__name__)


class DurableStorage(FileSystemStorage):
    """Local files that survive a power cut once `save` has returned."""

    def save(self, name: str | None, content: IO[Any], max_length: int | None = None) -> str:
        name = super().save(name, content, max_length)
        path = Path(self.path(name))
        for written in (path, *path.parents[: len(Path(name).parts)]):
            descriptor = os.open(written, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        return name


def store(folder: str, content: IO[bytes], suffix: str = "") -> str:
    """Save a file under a new name that no user chose, and return that name."""
    key = uuid.uuid4().hex
    name = f"{folder}/{key[:2]}/{key}{suffix}"
    try:
        with _reaching_storage():
            return default_storage.save(name, File(content))
    except UnavailableError:
        discard(name)
        raise


def store_compressed(folder: str, content: IO[bytes], size: int) -> str:
    with _reaching_storage(), SpooledTemporaryFile(max_size=32 << 20) as packed:
        compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        compressor.copy_stream(content, packed, size=size)
        packed.seek(0)
        return store(folder, packed, ".zst")


def put_back(name: str, content: IO[bytes]) -> None:
    """Save a file under the name that it had in a backup."""
    with _reaching_storage():
        default_storage.delete(name)
        default_storage.save(name, File(content))


def open_stored(name: str) -> IO[bytes]:
    with _reaching_storage():
        file = default_storage.open(name)
        file.seek(0)  # S3 fetches a file when it is first used.
        return file


def read(name: str) -> bytes:
    with _reaching_storage():
        try:
            with default_storage.open(name) as file:
                return file.read()
        except FileNotFoundError:
            if not _is_attached():
                raise OSError("No file is there: is this the right volume or bucket?") from None
            raise


def read_compressed(name: str) -> bytes:
    return zstandard.decompress(read(name))


def discard(name: str) -> None:
    """Remove a file that no row names. Failing to do so only wastes space."""
    try:
        default_storage.delete(name)
    except Exception:
        logger.warning("Could not remove the unused file %s", name)


def is_disk_full(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _is_attached() -> bool:
    """Tells a storage that is away, which is worth waiting for, from one that has lost a file."""
    with suppress(FileNotFoundError):
        return any(default_storage.listdir("solutions"))
    return False


@contextmanager
def _reaching_storage() -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, UnavailableError):
        raise
    except Exception as error:  # Each storage backend has its own family of errors.
        logger.error("The file storage failed: %r", error)
        raise UnavailableError(
            "The server cannot reach its file storage, or it is full. "
            "Nothing was changed and no slot was used. Try again in a few minutes."
        ) from error
