"""Prepared ground as a file, and a cache of such files."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

from opfor.bridge.array_files import read_array_file
from opfor.scenarios.schema.terrain import FARTHEST_M
from opfor.scenarios.terrain.ground import Cover, Ground
from opfor.scenarios.terrain.sources import Source

MAX_CACHE_BYTES = 1_000_000_000

UNREADABLE = (OSError, ValueError, KeyError)
_SIDECARS = (".prj", ".xml", ".tfw", ".tifw", ".tiffw", ".wld", ".tab", ".aux")


def _save(ground: Ground, path: Path) -> None:
    """The file appears whole or not at all."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        np.savez(draft := Path(folder, "ground.npz"), **vars(ground))
        draft.replace(path)


def load_ground(path: Path) -> Ground:
    """Raises one of `UNREADABLE`. Kernels check no bounds, so all they rely on is checked here."""
    arrays = read_array_file(path)
    east_m, north_m, heights_m, cover, notes = (arrays[each.name] for each in fields(Ground))
    is_sound = (
        heights_m.dtype == np.float32
        and cover.dtype == np.uint8
        and heights_m.shape == cover.shape
        and cover.ndim == 2
        and cover.max() < len(Cover)
        and (np.abs(heights_m) <= FARTHEST_M).all()
        and all(map(_is_span, (east_m, north_m)))
        and notes.ndim == 1
        and (notes.dtype.kind == "U" or not len(notes))
    )
    if not is_sound:
        raise ValueError
    return Ground(
        tuple(east_m.tolist()), tuple(north_m.tolist()), heights_m, cover, tuple(notes.tolist())
    )


def _is_span(edges_m: NDArray[Any]) -> bool:
    is_pair = edges_m.shape == (2,) and edges_m.dtype.kind in "if"
    return is_pair and bool(-FARTHEST_M <= edges_m[0] < edges_m[1] <= FARTHEST_M)


def cached(recipe: str, sources: Sequence[Source], prepare: Callable[[], Ground]) -> Ground:
    """What `prepare` gave before, unless the recipe, a file or this package has changed since."""
    key = hashlib.sha256(ascii((recipe, sources, _stamps(sources))).encode() + _code())
    path = cache_folder() / f"{key.hexdigest()[:32]}.npz"
    with contextlib.suppress(*UNREADABLE):
        return load_ground(path)
    ground = prepare()
    with contextlib.suppress(OSError):  # with nowhere to write, it is prepared each time
        path.parent.mkdir(parents=True, exist_ok=True)
        _save(ground, path)
        _trim(path.parent)
    return ground


def cache_folder() -> Path:
    return platformdirs.user_cache_path("opfor-ground")


def _stamps(sources: Sequence[Source]) -> list[tuple[str, int, int, int]]:
    """Of each file and its sidecars, whose names begin as its own does."""
    stems: dict[Path, set[str]] = {}
    for path in (each for each in sources if isinstance(each, Path)):
        stems.setdefault(path.parent, set()).add(path.name.lower().partition(".")[0])
    named = {each for each in sources if isinstance(each, Path)}
    files = named | {
        folder / name
        for folder, its in stems.items()
        for name in os.listdir(folder)
        if name.lower().partition(".")[0] in its and name.lower().endswith(_SIDECARS)
    }
    states = [(str(path), path.stat()) for path in sorted(files) if path.exists()]
    return [(name, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for name, each in states]


@cache
def _code() -> bytes:
    return b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


def _trim(folder: Path) -> None:
    kept_bytes = 0
    for path in sorted(folder.glob("*.npz"), key=os.path.getmtime, reverse=True):
        if (kept_bytes := kept_bytes + path.stat().st_size) > MAX_CACHE_BYTES:
            path.unlink()
