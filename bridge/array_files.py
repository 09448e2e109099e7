"""Reads numpy's .npz archives of plain arrays, whatever has become of them."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_BYTES = 500_000_000  # unpacked


def read_array_file(path: Path) -> dict[str, NDArray[Any]]:
    """Raises OSError if it cannot be opened, and ValueError if it is damaged or too large."""
    if not 0 < path.stat().st_size <= MAX_BYTES:  # zipfile would read a device for ever
        raise ValueError
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise ValueError
                return {n.removesuffix(".npy"): _array(archive, n) for n in archive.namelist()}
        except Exception as error:  # zipfile, its decompressors and numpy each have their own
            raise ValueError from error


def _array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with archive.open(name) as member:
        array = np.asarray(np.load(member, allow_pickle=False))
        if member.read(1):  # only at its end is the checksum compared
            raise ValueError
        return array
