"""Compiled kernels on disk. Whatever is wrong with the cache, the worst result is a compilation.

There is a folder for each digest of source, and in it a file for each kernel and signature. A file
appears whole and has no index, so processes that compile at once need no lock.
"""

import hashlib
import os
import shutil
import time
import uuid
from contextlib import suppress
from pathlib import Path

import platformdirs

_KEPT_UNUSED_S = 30 * 24 * 3600
_FOLDERS = "[0-9a-f]" * 16
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelFiles:
    def __init__(self, source_digest: str, kernel_name: str) -> None:
        self.folder = platformdirs.user_cache_path("opfor") / source_digest
        self.kernel_name = kernel_name
        self._mark_in_use()

    def read(self, key: str) -> bytes | None:
        """None unless it is exactly what was written."""
        self._mark_in_use()
        path = self._path(key)
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return content if checksum == _checksum(path, content) else None

    def has(self, key: str) -> bool:
        return os.path.exists(self._path(key))

    def write(self, key: str, content: bytes) -> None:
        """Does nothing where it cannot. The cache grows only here, so it is pruned here too."""
        _prune(self.folder.parent)
        path, partial = self._path(key), self.folder / f"{uuid.uuid4().hex}.partial"
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                partial.write_bytes(_checksum(path, content) + content)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(f"{self.kernel_name} {key}".encode()).hexdigest()[:32]
        return self.folder / f"{name}.kernel"

    def _mark_in_use(self) -> None:
        with suppress(OSError):
            os.utime(self.folder)


def _checksum(path: Path, content: bytes) -> bytes:
    """It covers the name, so that one kernel's file cannot pass for another's."""
    return hashlib.sha256(f"{path.parent.name}/{path.name}".encode() + content).digest()


def _prune(cache: Path) -> None:
    with suppress(OSError):
        for folder in cache.glob(_FOLDERS):
            if time.time() - folder.stat().st_mtime > _KEPT_UNUSED_S:
                shutil.rmtree(folder, ignore_errors=True)
